import { Play } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { api, useApi, useNamedQuery } from "../../api/client";
import type { Cell } from "../../ui/download";
import { Caveat } from "../../ui/Gaps";
import { Card, Field, Page, Select } from "../../ui/layout";
import { Answer } from "../../ui/states";
import { Editor, type Term } from "./Editor";
import { RowsTable, SparqlResults } from "./Results";

interface NamedQuery {
  name: string;
  summary: string;
  description: string;
  text: string;
  parameters: { name: string; required: boolean; description: string }[];
}

const FIRST_QUERY = `# Per owner, which costly jobs write only tables that nobody reads?
SELECT ?owner ?job ?name ?cost WHERE {
  ?job a lg:Job ; lg:name ?name ; lg:ownerName ?owner ; lg:billedCost ?cost .
  FILTER EXISTS { ?job lg:wroteInWindow ?any }
  MINUS { ?job lg:wroteInWindow ?output  FILTER NOT EXISTS { ?output lg:useStatus "orphan" } }
}
ORDER BY ?owner DESC(?cost)
`;

export default function QueryPage() {
  const [params, setParams] = useSearchParams();
  const library = useApi(["queries"], () => api.GET("/api/v1/queries"));
  const queries = (library.data ?? []) as unknown as NamedQuery[];
  const example = queries.find(({ name }) => name === params.get("example"));
  const options = Object.fromEntries(queries.map(({ name, summary }) => [name, `${name}: ${summary}`]));
  const choice = (
    <div className="library">
      <Select
        label="Query library"
        value={example?.name ?? ""}
        options={{ "": "Your own query", ...options }}
        onChange={(name) => setParams(name ? { example: name } : {})}
      />
    </div>
  );
  return (
    <Page
      title="SPARQL"
      lead="Read-only queries over the whole graph. Type lg: for the vocabulary."
      actions={choice}
    >
      <Answer of={library}>
        {() => (example ? <Example key={example.name} query={example} /> : <Own key={params.get("draft")} />)}
      </Answer>
    </Page>
  );
}

function Own() {
  const [params, setParams] = useSearchParams();
  const asked = params.get("q");
  const [text, setText] = useState(asked ?? params.get("draft") ?? FIRST_QUERY);
  const [shown, setShown] = useState(asked);
  const terms = useNamedQuery<Term>("vocabulary").data?.rows ?? [];
  // Going back in the browser brings an earlier query's results, and so must bring its text.
  if (asked !== shown) {
    setShown(asked);
    if (asked) setText(asked);
  }
  const run = (q: string) => setParams({ q });
  return (
    <>
      <Card title="Query">
        <Editor text={text} terms={terms} onChange={setText} onRun={run} />
        <div className="row">
          <button type="button" className="primary" onClick={() => run(text)}>
            <Play size={14} aria-hidden /> Run
          </button>
          <kbd>Ctrl+Enter</kbd>
        </div>
      </Card>
      {asked && (
        <Card title="Results">
          <SparqlResults query={asked} />
        </Card>
      )}
    </>
  );
}

function Example({ query }: { query: NamedQuery }) {
  const [params, setParams] = useSearchParams();
  const given = (read: (name: string) => unknown) =>
    Object.fromEntries(query.parameters.flatMap(({ name }) => (read(name) ? [[name, `${read(name)}`]] : [])));
  const values = given((name) => params.get(name));
  const isReady = query.parameters.every(({ name, required }) => !required || name in values);
  const answer = useNamedQuery<Record<string, Cell>>(query.name, values, isReady);
  // An empty block would match nothing, which reads as an answer.
  const draft = query.text.replace(/^#\+.*\n/gm, "").replace(/VALUES \?(\w+) \{\}/g, "VALUES ?$1 { UNDEF }");
  return (
    <>
      <Card title={query.summary}>
        {query.description && <p className="muted">{query.description}</p>}
        <form
          className="stack"
          action={(form) => setParams({ example: query.name, ...given((name) => form.get(name)) })}
        >
          <div className="stats" hidden={!query.parameters.length}>
            {query.parameters.map(({ name, required, description }) => (
              <Field key={name} label={name} hint={description}>
                <input name={name} required={required} defaultValue={values[name]} />
              </Field>
            ))}
          </div>
          <div className="row">
            {query.parameters.length > 0 && <button className="primary">Run</button>}
            <button type="button" onClick={() => setParams({ draft })}>
              Open its SPARQL in the editor
            </button>
          </div>
        </form>
      </Card>
      {isReady && (
        <Card title="Results">
          <Answer of={answer}>
            {({ rows, warnings }) => (
              <>
                <Caveat text={warnings} />
                <RowsTable
                  names={Object.keys(rows[0] ?? {}).filter((name) => name !== "insight")}
                  rows={rows}
                />
              </>
            )}
          </Answer>
        </Card>
      )}
    </>
  );
}
