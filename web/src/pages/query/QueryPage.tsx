import { useIsFetching, useQueryClient } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useSearchParams } from "react-router";

import { api, useApi, useNamedQuery } from "../../api/client";
import { Once } from "../../ui/Action";
import type { Cell } from "../../ui/download";
import { field, useDraft } from "../../ui/draft";
import { Caveat } from "../../ui/Gaps";
import { Card, Field, Page, Select } from "../../ui/layout";
import { Answer } from "../../ui/states";
import type { Term } from "./completion";
import { Editor } from "./Editor";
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
      lead="Read-only queries over the whole graph. The editor completes terms, keywords and variables."
      actions={choice}
    >
      <Answer of={library}>
        {() => (example ? <Example key={example.name} query={example} /> : <Own />)}
      </Answer>
    </Page>
  );
}

function Own() {
  const [params, setParams] = useSearchParams();
  const asked = params.get("q");
  const last = useDraft("last query", FIRST_QUERY);
  // Each address has its own edits, so Back brings an earlier query as it was left.
  const start = asked ?? params.get("draft") ?? last.value;
  const draft = useDraft(`query ${start}`, start);
  const terms = useNamedQuery<Term>("vocabulary").data?.rows ?? [];
  const cache = useQueryClient();
  const isRunning = useIsFetching({ queryKey: ["sparql", draft.value] }) > 0;

  function type(text: string) {
    if (text === draft.value) return;
    draft.set(text);
    last.set(start);
  }

  function run(q: string) {
    if (q === asked) return void cache.refetchQueries({ queryKey: ["sparql", q] }, { cancelRefetch: false });
    setParams({ q });
    draft.discard();
    last.set(q);
  }

  return (
    <>
      <Card title="Query">
        <Editor text={draft.value} terms={terms} onChange={type} onRun={run} />
        <div className="row">
          <Once className="primary" isPending={isRunning} onClick={() => run(draft.value)}>
            <Play size={14} aria-hidden /> Run
          </Once>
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
  const given = (read: (name: string) => string | null | undefined) =>
    Object.fromEntries(query.parameters.flatMap(({ name }) => (read(name) ? [[name, `${read(name)}`]] : [])));
  const values: Record<string, string> = given((name) => params.get(name));
  const typed = useDraft(`parameters of ${query.name} ${JSON.stringify(values)}`, values);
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
          onSubmit={(event) => {
            event.preventDefault();
            setParams({ example: query.name, ...given((name) => typed.value[name]) });
            typed.discard();
          }}
        >
          <div className="stats" hidden={!query.parameters.length}>
            {query.parameters.map(({ name, required, description }) => (
              <Field key={name} label={name} hint={description}>
                <input required={required} {...field(typed, name)} value={typed.value[name] ?? ""} />
              </Field>
            ))}
          </div>
          <div className="row">
            {query.parameters.length > 0 && (
              <Once type="submit" className="primary">
                Run
              </Once>
            )}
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
