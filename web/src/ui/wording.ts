/** The server writes for every front. This says the same to someone who has a browser and no terminal. */

import { words } from "./format";

const FIELDS: Record<string, string> = {
  catalogs: "Scope",
  exclude: "Leave out",
  warehouse_id: "SQL warehouse",
  wait: "Days to wait",
};
const DATABASE_ERROR = /\[[A-Z_.]{6,}\] (.*?)(?: SQLSTATE: \w+|$)/gm;

const PHRASES: [RegExp, string][] = [
  [/Run `lakegraph scan[^`]*`( again)?/g, "Choose Scan now"],
  [/run `lakegraph scan --accept-loss`/g, "accept the loss under History"],
  [/with --accept-loss after a large drop/g, "and after a large drop accept the loss under History"],
  [
    /Set DATABRICKS_TOKEN, or run `databricks auth login` and pass --profile/g,
    "Give the workspace a token under Settings",
  ],
  [/ ?`lakegraph query( [\w= -]+)?` lists them\./g, ""],
  [/(set|check) DATABRICKS_WAREHOUSE_ID/g, "choose one under Settings"],
  [/`lakegraph cost` on the table/g, "Its Cost tab"],
  [/`lakegraph impact`/g, "its Impact tab"],
  [/`lakegraph orphans`/g, "Health → Orphans"],
  [/with a warehouse and without --shallow/g, "with a warehouse and the limits set to Everything"],
  [/ask with both profiles, as --profile a,b/g, "have the server started with both profiles"],
  [/`lakegraph doctor` checks/g, "Access checks, under Settings, tries"],
  [/with `lakegraph retire accept`/g, "here"],
  [/`lakegraph retire clear` clears it/g, "clear the read"],
  [/`lakegraph retire announce` starts/g, "Announcing it starts"],
  [/`lakegraph query assets` lists the names/g, "Press / to search"],
  [/`lakegraph query (gaps|coverage)`/g, "Coverage under Settings"],
  [/`lakegraph query ([\w-]+)[^`]*`/g, "the query $1 in the SPARQL library"],
  [/, or say that its host and token are to be replaced:.*/g, ", or replace it."],
  [/Add a LIMIT, use `lakegraph export`, or raise \w+/g, "Add a LIMIT"],
  [/, or run it with `lakegraph query`/g, ", or choose it in the library"],
  [/scan without --shallow/g, "scan with the limits set to Everything"],
  [/([Ss])can without --exclude (\S+?)(?=\.? |\.?$)/g, "$1can without leaving out $2"],
  [/Run `lakegraph exclusions lift '([^']*)'` first/g, "An admin must lift the exclusion $1 first"],
  [/(Input|String|List) should be greater than or equal to/g, "it must be at least"],
  [/(Input|String|List) should be less than or equal to/g, "it must be at most"],
  [/(Input|String|List) should (be|have) ([^,.]*)[^.]*/g, "it must $2 $3"],
  [/String should match pattern '.*'/g, "it has characters that are not allowed"],
  [/Field required/g, "it is needed"],
  [/Value error, /g, ""],
  // What is left of the command line has no counterpart here: its clause goes, or else its sentence.
  [/(, or |; |, and )[^.;,`]*(`lakegraph [^`]*`|(?<![\w-])--[a-z][\w-]+)[^.;)]*/g, ""],
  [/(?<=[.?] )[^.`]*(`lakegraph [^`]*`|(?<![\w-])--[a-z][\w-]+)[^.]*(\.|$) ?/g, ""],
];

export function plainly(text: string): string {
  const named = text.replace(
    /(?<=^|\. )([a-z_]+)(?:\[\d+\])?: (?=(?:Input|String|List) should|Field required|Value error)|^(catalogs|exclude|schedule): /g,
    (_, one?: string, other?: string) => `${FIELDS[one ?? other ?? ""] ?? words(one ?? other ?? "")}: `,
  );
  return PHRASES.reduce((said, [from, to]) => said.replace(from, to), named)
    .replace(new RegExp(`${DATABASE_ERROR.source}\\.?`, "gm"), "$1")
    .trim();
}

/** For a reason in a list. The notice above the list has the database's error and the grants, once. */
export function briefly(text: string): string {
  const bare = text
    .replace(new RegExp(`(: | \\()${DATABASE_ERROR.source}\\)?`, "gm"), "")
    .replace(/\s*GRANT .*;/g, "");
  return plainly(bare);
}

/** A rule's description or remedy. People's own rules may speak of other programs' flags. */
export function ofRule(text: string): string {
  return text.includes("`lakegraph ") ? plainly(text) : text;
}

export function errorText(error: Error): string {
  const isOffline = error instanceof TypeError && /fetch|load failed/i.test(error.message);
  return isOffline ? "The server does not answer. Check that it is running." : plainly(error.message);
}
