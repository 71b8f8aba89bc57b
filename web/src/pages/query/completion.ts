/** What may be meant by the word before the cursor. */

export interface Term {
  term: string;
  kind: string;
  definition?: string;
}

const KEYWORDS = `SELECT DISTINCT CONSTRUCT DESCRIBE ASK WHERE PREFIX OPTIONAL FILTER MINUS UNION VALUES BIND EXISTS
  NOT_EXISTS GROUP_BY HAVING ORDER_BY DESC LIMIT OFFSET COUNT SUM MIN MAX AVG SAMPLE GROUP_CONCAT BOUND COALESCE
  CONCAT CONTAINS STRSTARTS STRENDS REGEX LCASE UCASE STR UNDEF`;
// Those that the graph uses beside its own.
const STANDARD = {
  rdf: "type",
  rdfs: "label subClassOf subPropertyOf",
  owl: "Class ObjectProperty DatatypeProperty inverseOf",
  xsd: "string integer decimal double boolean date dateTime dayTimeDuration",
  skos: "Concept ConceptScheme prefLabel definition scopeNote inScheme notation closeMatch broadMatch",
  dcat: "Catalog Dataset DataService",
  dcterms: "title description identifier created modified creator subject hasPart isPartOf",
  prov: "Entity Activity Agent Person SoftwareAgent Plan wasDerivedFrom wasAttributedTo",
  schema: "domainIncludes rangeIncludes",
  sh: "description",
};

export const WORD = /[?$]\w*|[A-Za-z]\w*(:\w*)?/;

/** `others` is the query without the word that is being typed. */
export function completions(word: string, others: string, vocabulary: Term[]): Term[] {
  if (/^[?$]/.test(word))
    return [...new Set(others.match(/[?$]\w+/g))].map((term) => ({ term, kind: "variable" }));
  const [prefix = "", local] = word.split(":");
  if (local === undefined) {
    return [
      ...KEYWORDS.split(/\s+/).map((each) => ({
        term: each.replace(/_(BY|EXISTS)/, " $1"),
        kind: "keyword",
      })),
      ...["lg", ...Object.keys(STANDARD)].map((each) => ({ term: `${each}:`, kind: "prefix" })),
    ].filter(({ term }) => word.length > 1 && term.toLowerCase().startsWith(word.toLowerCase()));
  }
  if (prefix === "lg") return vocabulary;
  const locals = Object.hasOwn(STANDARD, prefix) ? STANDARD[prefix as keyof typeof STANDARD].split(" ") : [];
  return locals.map((each) => ({ term: `${prefix}:${each}`, kind: "standard term" }));
}
