from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lakegraph.insights.words import lexicon, refuse_stray_words
from lakegraph.model.errors import BadInput

PREFIXES = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n@prefix w: <urn:lakegraph:words#> .\n"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("first_name", "first name"),
        ("firstname", "first name"),
        ("CUSTOMERID", "customer id"),
        ("billingpostalcode", "billing postal code"),
        ("HTTPStatusCode", "http status code"),
        ("userIDs", "user id"),
        ("Order Details", "order detail"),
        ("CUST_ADDR2", "customer address 2"),
        ("custnm", "customer name"),
        ("user_dob", "user birth date"),
        ("categories", "category"),
        ("addresses", "address"),
        ("movies", "movie"),
        ("statuses", "status"),
        ("people", "person"),
        ("salesorderid", "sale order id"),
        ("gizmoid", "gizmo id"),
        ("Société", "societe"),
        ("protein", "protein"),
        ("automobile_make", "automobile make"),
        ("invalid", "invalid"),
        ("__", ""),
    ],
)
def test_a_name_is_read_as_words(name, words):
    assert lexicon().tokens(name) == tuple(words.split())


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from(["customer", "order", "billing", "city", "name", "id"]), unique=True))
def test_every_way_to_join_words_reads_the_same(words):
    for name in ("_".join(words), "".join(words), "".join(words).upper(), "".join(map(str.title, words))):
        assert lexicon().tokens(name) == tuple(words)


def test_a_user_adds_spellings_and_lists_and_the_longest_phrase_wins():
    words = lexicon(
        "\ufeff" + PREFIXES + 'w:spellingCustomer skos:altLabel "kd" .\r\n'
        'w:a skos:inScheme w:mine ; skos:prefLabel "customer" .\n'
        'w:b skos:inScheme w:mine ; skos:altLabel "Customer Orders" ; skos:broader w:a .'
    )
    found = words.scheme("mine").find(words.tokens("kd_order_by_cust"))
    assert [(match.concept.name, match.start, match.end) for match in found] == [("b", 0, 2), ("a", 3, 4)]
    assert found[0].concept.broader == "a"


def test_a_malformed_list_is_refused_with_its_line():
    with pytest.raises(BadInput, match="at line 3"):
        lexicon(PREFIXES + 'w:a skos:altLabel "one" "two" .')


@pytest.mark.parametrize(
    "slip",
    ['w:personSubjekt skos:altLabel "sailor" .', 'w:ships skos:inScheme w:domain ; skos:prefLabel "Ships" .'],
)
def test_words_that_no_pass_would_read_are_refused(slip):
    with pytest.raises(BadInput, match="in none of the lists"):
        refuse_stray_words(PREFIXES + slip)


@pytest.mark.parametrize("page", ["insights.md", "sensitivity.md"])
def test_the_examples_in_the_docs_have_no_stray_words(page):
    manual = (Path(__file__).parents[2] / "docs/concepts" / page).read_text(encoding="utf-8")
    refuse_stray_words(manual.split("```turtle")[1].split("```")[0])
