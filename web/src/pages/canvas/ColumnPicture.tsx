import { useMemo } from "react";

import { type Schemas, api, useApi } from "../../api/client";
import { Gaps } from "../../ui/Gaps";
import { Answer, Empty } from "../../ui/states";
import { useAsset } from "../asset/useAsset";
import { columnScene, labelOf } from "./columnScene";

import { InlinePicture } from "./InlinePicture";

/** Where a column comes from and where it goes. `column` is its fqn or its IRI. */
export default function ColumnPicture({ column }: { column: string }) {
  const described = useAsset(column);
  const lineage = useApi(["lineage", column], () =>
    api.GET("/api/v1/lineage", { params: { query: { asset: column } } }),
  );
  return (
    <Answer of={described}>
      {(root) => <Answer of={lineage}>{(answer) => <Lineage root={root} answer={answer} />}</Answer>}
    </Answer>
  );
}

function Lineage({ root, answer }: { root: Schemas["Description"]; answer: Schemas["Lineage"] }) {
  const whole = useMemo(() => columnScene(labelOf(root), answer), [root, answer]);
  return (
    <>
      <Gaps gaps={answer.gaps} />
      {whole.links.length ? (
        <InlinePicture whole={whole}>
          Data flows from left to right, and a dashed line is only possible. Column lineage omits filters and
          joins, so others may use the column too.
        </InlinePicture>
      ) : (
        <Empty title="No lineage of this column was seen.">That does not show that it is unused.</Empty>
      )}
    </>
  );
}
