"""Words for queries that are wrong: those that do not parse, and those that parse and match nothing."""

import re
from collections.abc import Iterator
from itertools import pairwise

from lakegraph.model.names import did_you_mean
from lakegraph.model.ontology import defined_terms
from lakegraph.model.vocab import PREFIXES
from lakegraph.sparql.grouping import ungrouped_variables
from lakegraph.sparql.tokens import Tokens, expand, prefixes_of, tokenise
from lakegraph.sparql.unmatchable import (
    doubtful_comparisons,
    is_from_the_default_graph,
    is_query_file,
    unfilled_values,
)

_LG = PREFIXES["lg"]
_MOST_WARNINGS = 10
_POSITION = re.compile(r"error at (\d+):(\d+)")
# Among the character classes that the parser expected are a few sentences worth passing on.
_SENTENCE = re.compile(r"(?:expected(?: one of)?|,) (?!one of)([A-Za-z][\w()*-]*(?: [\w()*-]+){2,})(?=,|$)")


def warnings_for(query_text: str, *, names_a_dataset: bool, has_named_graphs: bool) -> list[str]:
    """Reasons why the answer may be empty or short although the graph holds what was meant."""
    tokens = tokenise(query_text)
    prefixes = prefixes_of(tokens)
    warnings = [*_unknown_terms(tokens, prefixes), *_unmatchable_names(tokens, prefixes)]
    warnings += doubtful_comparisons(tokens)
    if not is_query_file(query_text):
        warnings += (f"VALUES {name} is empty, so it matches nothing." for name in unfilled_values(tokens))
    if prefixes["lg"] != _LG:
        warnings.append(f"The query redefines lg:, which is <{_LG}>. Leave its PREFIX line out.")
    if not has_named_graphs and not is_from_the_default_graph(tokens):
        words = {token.text.upper() for token in tokens if token.kind == "word"}
        culprits = sorted(words & {"FROM", "GRAPH"}) + ["the dataset parameters"] * names_a_dataset
        if culprits:
            warnings.append(
                "All data is in the default graph, so a named graph is empty; none is ever fetched. "
                f"Leave out {' and '.join(culprits)}."
            )
    return list(dict.fromkeys(warnings))[:_MOST_WARNINGS]


def explain_syntax_error(query_text: str, error: SyntaxError) -> str:
    tokens = tokenise(query_text)
    if not tokens:
        return "The query is empty. Try SELECT * WHERE { ?s ?p ?o } LIMIT 10."
    reasons = _SENTENCE.findall(str(error))
    position = _POSITION.match(str(error))
    if not position:
        return f"The query is not valid SPARQL: {error}"
    line, column = int(position[1]), int(position[2])
    source = query_text.split("\n")[line - 1]
    near = source[max(0, column - 30) : column + 20].strip()
    message = f"The query is not valid SPARQL at line {line}, column {column}"
    message += f", near {near!r}." if near else "."
    return " ".join([message, *(_likely_causes(tokens) or (f"{reason}." for reason in reasons))])


def _likely_causes(tokens: Tokens) -> list[str]:
    known = prefixes_of(tokens)
    used = {token.text.partition(":")[0] for token in tokens if token.kind == "name"}
    marks = [token.text for token in tokens if token.kind == "mark"]
    if any(mark in "\u201c\u201d\u2018\u2019" for mark in marks):
        return ["It has curly quotes; use straight ones."]
    if '"' in marks or "'" in marks:
        return ["A string is not closed."]
    causes = [
        f"The prefix {prefix}: is not declared; add a PREFIX line.{did_you_mean(prefix, known)}"
        for prefix in sorted(used - known.keys() - {"_"})[:3]
    ]
    causes += [
        f"It has {marks.count(opening)} of '{opening}' and {marks.count(closing)} of '{closing}'."
        for opening, closing in ("{}", "()")
        if marks.count(opening) != marks.count(closing)
    ]
    if not re.match("(?i)SELECT|ASK|CONSTRUCT|DESCRIBE|PREFIX|BASE|VERSION", tokens[0].text):
        causes.append("A query starts with SELECT, ASK, CONSTRUCT, DESCRIBE or PREFIX.")
    return causes or [
        f"{name} is selected, but is neither grouped nor aggregated. Add it to GROUP BY, or select "
        f"(SAMPLE({name}) AS {name}_sample)."
        for name in ungrouped_variables(tokens)[:3]
    ]


def _unknown_terms(tokens: Tokens, prefixes: dict[str, str]) -> Iterator[str]:
    for token in dict.fromkeys(tokens):
        iri = expand(token, prefixes)
        if token.kind == "iri" and iri.startswith("lg:"):
            yield f"{token.text} matches nothing. Write {iri} without the angle brackets."
        term = iri.removeprefix(_LG)
        if iri.startswith(_LG) and term and term not in defined_terms():
            hint = (
                did_you_mean(term, defined_terms(), "lg:") or " The named query `vocabulary` lists the terms."
            )
            yield f"lg:{term} is not in the vocabulary, so it matches nothing.{hint}"


def _unmatchable_names(tokens: Tokens, prefixes: dict[str, str]) -> Iterator[str]:
    for predicate, value in pairwise(tokens):
        is_fqn = value.kind == "string" and expand(predicate, prefixes) == _LG + "fqn"
        if is_fqn and value.text != value.text.lower() and "\\" not in value.text:
            yield f"lg:fqn is in lower case: {value.text} matches nothing. Write {value.text.lower()}."
