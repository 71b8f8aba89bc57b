"""Sensitivity insights in the rule `pii_untagged` and in the query `sensitive-columns`."""

import pytest
from pyoxigraph import RdfFormat, Store

from lakegraph.rules.judgement import judge
from lakegraph.rules.policy import Policy
from lakegraph.store.snapshot import Snapshot
from tests.rules.estate import BASE, all_read, coverage, relation
from tests.support.graphs import TURTLE_PREFIXES
from tests.support.scanning import Graph


def column(path, confidence, *more):
    holder, _, name = path.rpartition(".")
    link = "hasField" if "." in holder else "hasColumn"
    return f"""
    <urn:{holder}> lg:{link} <urn:{path}> .
    <urn:{path}> a lg:Column ; lg:name "{name}" ; lg:fqn "c.s.{path.lower()}" .
    <urn:i:{path}> a lg:SensitivityInsight ; lg:isAbout <urn:{path}> ; lg:suggests "email" ;
        lg:confidence {confidence}e0 ; lg:method "name" {"".join(f"; {fact}" for fact in more)} .
    """


ESTATE = "".join(
    [
        BASE + all_read() + coverage("column_tags"),
        *map(relation, ("plain", "nested", "weak")),
        relation("marked", "lg:isTaggedSensitive true"),
        relation("tagged", "lg:hasSensitiveColumn <urn:tagged.mail>"),
        column("plain.Email", 0.9, 'lg:classification "PII"'),
        '<urn:nested> lg:hasColumn <urn:nested.Buyer> . <urn:nested.Buyer> lg:name "Buyer" .',
        column("nested.Buyer.Mail", 0.6, 'lg:fieldPath "Buyer.Mail"'),
        column("weak.box", 0.5),
        column("marked.email", 0.9),
        column("tagged.mail", 1.0) + "<urn:tagged.mail> lg:isTaggedSensitive true .",
    ]
)
DECISIONS = """
<urn:i:plain.Email> lg:isSetAside true . <urn:i:tagged.mail> lg:isSetAside true .
<urn:i:weak.box> lg:decision "confirmed" .
"""


def judged(store, turtle, directory, clone_of=None):
    store.load(TURTLE_PREFIXES + turtle, RdfFormat.TURTLE)
    judge(store, Snapshot(directory), Policy(), pytest.fail, clone_of)
    messages = Graph(store).select('SELECT ?m { ?f lg:rule/lg:ruleId "pii_untagged" ; lg:message ?m }')
    return {message.split()[1]: message.partition("columns: ")[2] for message in messages}


def test_the_rule_says_what_it_rests_on_and_follows_decisions(tmp_path):
    store = Store()
    (tmp_path / "clone").mkdir()

    assert judged(store, ESTATE, tmp_path) == {
        "c.s.plain": "email (suggested).",
        "c.s.nested": "buyer.mail (suggested).",
        "c.s.tagged": "mail (tagged).",
    }
    assert judged(store, DECISIONS, tmp_path / "clone", Snapshot(tmp_path)) == {
        "c.s.nested": "buyer.mail (suggested).",
        "c.s.tagged": "mail (tagged).",
        "c.s.weak": "box (confirmed).",
    }


def test_the_query_lists_names_and_paths_and_leaves_out_what_was_set_aside():
    graph = Graph(Store())

    def listed(turtle, **parameters):
        graph.store.load(TURTLE_PREFIXES + turtle, RdfFormat.TURTLE)
        found = graph.query("sensitive-columns", **parameters)
        return [(row["table"], row["column"], row["confidence"], row["decision"]) for row in found]

    assert listed(ESTATE, table="c.s.plain") == [("c.s.plain", "Email", 0.9, None)]
    assert listed(DECISIONS) == [
        ("c.s.marked", "email", 0.9, None),
        ("c.s.nested", "Buyer.Mail", 0.6, None),
        ("c.s.weak", "box", 0.5, "confirmed"),
    ]
