import type { RuleRow } from "../../api/answers";
import { type Schemas, useNamedQuery } from "../../api/client";
import { AssetLink, Mentions } from "../../ui/AssetLink";
import { Badge, StateBadge } from "../../ui/Badge";
import {
  QueryTable,
  type Row,
  asset as assetColumn,
  date,
  evidence,
  fact,
  number,
  optional,
  reference,
  sentence,
  state,
} from "../../ui/columns";
import { type Column, DataTable } from "../../ui/DataTable";
import { count, moment, words } from "../../ui/format";
import { Gaps, GapsNamedIn } from "../../ui/Gaps";
import { Card, Stat } from "../../ui/layout";
import ontology from "../../ui/ontology.json";
import { Remedy } from "../../ui/Remedy";
import { Empty, Notice } from "../../ui/states";
import type { Asset } from "./useAsset";

type DescribedColumn = Schemas["DescribedColumn"];
const MOST_LINKS = 3;

const ofLineage = (source: string) => ontology.sources.columns.includes(source) && source.endsWith("lineage");

function gapsIn(asset: Asset, sources: string[]) {
  return <Gaps gaps={asset.gaps.filter(({ source }) => sources.includes(source))} />;
}

function links(title: string, key: "made_from" | "feeds", isSeen: boolean): Column<DescribedColumn> {
  const link = (fqn: string) => (
    <p key={fqn} className="small">
      <AssetLink asset={{ fqn }} />
    </p>
  );
  return {
    title,
    value: (column) => column[key].join(", ") || (isSeen ? "" : null),
    render: (column) =>
      isSeen || column[key].length ? (
        <>
          {column[key].slice(0, MOST_LINKS).map(link)}
          {column[key].length > MOST_LINKS && (
            <details>
              <summary className="muted small">{count(column[key].length - MOST_LINKS)} more</summary>
              {column[key].slice(MOST_LINKS).map(link)}
            </details>
          )}
        </>
      ) : null,
  };
}

function marksOf({ tags, masked }: DescribedColumn): string[] {
  return [
    ...tags.map(({ key, value }) => (value ? `${key} = ${value}` : key)),
    ...(masked ? ["masked"] : []),
  ];
}

export function Columns({ asset }: { asset: Asset }) {
  const isSeen = !asset.gaps.some(({ source, state }) => ofLineage(source) && state !== "partial");
  return (
    <Card title="Columns">
      {gapsIn(asset, ontology.sources.columns)}
      <DataTable<DescribedColumn>
        name="columns"
        rows={asset.columns}
        empty=""
        columns={[
          {
            ...fact("Column", "name"),
            render: (column) => (
              <>
                <AssetLink asset={{ ref: column.iri, name: column.name }} tab="impact" />
                <p className="muted small prose">{column.comment}</p>
              </>
            ),
          },
          { ...fact("Type", "data_type"), render: (column) => column.data_type?.replace(/<.*>/s, "<…>") },
          {
            title: "Sensitivity and tags",
            value: (column) => [column.sensitivity, ...marksOf(column)].filter(Boolean).join(", "),
            render: (column) => (
              <div className="row chips">
                {column.sensitivity && <Badge tone="warn">{column.sensitivity}</Badge>}
                {marksOf(column).map((mark) => (
                  <Badge key={mark}>{mark}</Badge>
                ))}
              </div>
            ),
          },
          links("Made from", "made_from", isSeen),
          links("Feeds", "feeds", isSeen),
        ]}
      />
    </Card>
  );
}

export function Connections({ asset }: { asset: Asset }) {
  return (
    <Card title="Connections">
      {gapsIn(asset, ontology.sources.lineage)}
      <DataTable<Schemas["AssetLink"]>
        name="connections"
        rows={asset.connections}
        empty="No connection was seen."
        columns={[
          assetColumn("Asset", (row) => row.other),
          {
            title: "Edge",
            value: ({ direction, edge }) =>
              direction === "out"
                ? `${asset.name} ${words(edge).toLowerCase()} it`
                : `It ${words(edge).toLowerCase()} ${asset.name}`,
          },
          evidence,
          fact("Current", "current"),
          date("Last seen", "last_seen", ""),
        ]}
      />
    </Card>
  );
}

export function Upstream({ asset }: { asset: Asset }) {
  return (
    <Card title="The steps upstream, broken ones first">
      <QueryTable
        query="stale-upstream"
        values={{ asset: asset.iri }}
        empty="Nothing is known to lie upstream."
        columns={[
          state("Status", "status"),
          assetColumn("Step"),
          { ...sentence("Why", "verdict"), isBelow: true },
          date("Last write", "last_write"),
          {
            ...optional("Writer", "writer"),
            render: ({ writer, writer_type: type, writer_id: id }) =>
              writer ? (
                <AssetLink asset={{ ref: `${type}:${id ?? writer}`, name: `${writer}`, type: `${type}` }} />
              ) : (
                ""
              ),
          },
          { title: "Its owner", value: (row) => (row.writer ? (row.writer_owner as string | null) : "") },
          date("Last run", "last_run", ""),
          optional("Result", "last_result"),
        ]}
      />
    </Card>
  );
}

export function Use({ asset }: { asset: Asset }) {
  const facts = asset.facts as Record<string, never>;
  return (
    <>
      <Card title="Use">
        <div className="stats">
          <Stat label="Reads in 7 days" value={count(facts.readCount7d)} />
          <Stat
            label="Reads in 30 days"
            value={count(facts.readCount30d)}
            hint={facts.lastReadAt && `Last at ${moment(facts.lastReadAt)}`}
          />
          <Stat label="Readers in 30 days" value={count(facts.readerCount)} />
        </div>
      </Card>
      <Card title="Readers">
        <QueryTable
          query="readers"
          values={{ table: asset.ref }}
          empty="No read was seen."
          columns={[
            assetColumn("Reader", (row) => ({ iri: row.iri, name: row.reader, type: row.type })),
            date("Last read", "last_read"),
            number("Reads in 30 days", "reads_30d"),
            fact("Current", "current"),
            fact("Through a view", "through_view"),
          ]}
        />
      </Card>
    </>
  );
}

export function Findings({ asset }: { asset: Asset }) {
  const rules = useNamedQuery<RuleRow>("rules").data?.rows ?? [];
  const reasons = rules
    .filter(({ rule }) => asset.rules_not_evaluated.includes(rule))
    .map((rule) => rule.reason);
  return (
    <Card title="Findings">
      {asset.rules_not_evaluated.length > 0 && (
        <Notice tone="unknown">
          Not evaluated, for lack of input: {asset.rules_not_evaluated.map(words).join(", ").toLowerCase()}.
        </Notice>
      )}
      <GapsNamedIn text={reasons.join(" ")} />
      {asset.findings.length === 0 && <Empty title="No rule that was evaluated has a finding here." />}
      {asset.findings.map((finding) => (
        <div key={finding.rule + finding.message} className="stack tight">
          <div className="row">
            <StateBadge state={finding.severity} /> <h3>{words(finding.rule)}</h3>
          </div>
          <Remedy open finding={finding} asset={asset.iri} />
        </div>
      ))}
    </Card>
  );
}

/** A column is read by whoever reads its table, through any mask. */
export function Readers({ table, column }: { table: string; column?: string }) {
  const rows = useNamedQuery<Row>("who-can-read", { table }).data?.rows ?? [];
  const [first] = rows;
  return (
    <Card title="Who can read it">
      {column && (
        <p className="muted">
          Those who can read its table. A view may leave {column} out, and a mask may hide its values.
        </p>
      )}
      {Boolean(first?.row_filter) && (
        <p>
          Rows are filtered by <AssetLink asset={{ fqn: `${first?.row_filter}` }} />.
        </p>
      )}
      {Boolean(first?.masks) && (
        <p className="prose">
          Masked: <Mentions text={`${first?.masks}`} />.
        </p>
      )}
      {rows.some((row) => !row.all_grants_seen) && (
        <Notice tone="unknown">
          There may be more readers, by a grant, group, view or share that was not seen.
        </Notice>
      )}
      <QueryTable
        query="who-can-read"
        values={{ table }}
        pageSize={column ? 10 : undefined}
        empty="No reader's grant was seen."
        columns={[
          fact("Principal", "name"),
          fact("Access", "access"),
          fact("By", "privilege"),
          {
            ...reference("Granted on", "granted_on"),
            render: (row) =>
              row.granted_on ? (
                <AssetLink asset={{ ref: row.share ? `share:${row.share}` : `${row.granted_on}` }} />
              ) : (
                ""
              ),
          },
          optional("Groups", "through"),
          reference("Through the view", "via"),
        ]}
      />
    </Card>
  );
}

export function Access({ asset, isRelation }: { asset: Asset; isRelation: boolean }) {
  return (
    <>
      {isRelation && <Readers table={asset.ref} />}
      <Card title="Granted on it directly">
        <QueryTable
          query="grants"
          values={{ on: asset.ref }}
          empty="No direct grant was seen."
          columns={[
            fact("Grantee", "name"),
            fact("Kind", "kind"),
            fact("Privilege", "privilege"),
            fact("Grants seen", "seen"),
          ]}
        />
      </Card>
    </>
  );
}
