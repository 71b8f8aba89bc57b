"""Reading the policy file, and what it does to the rules."""

from dataclasses import replace
from datetime import date

import pytest

from lakegraph.model.errors import BadInput
from lakegraph.rules.facts import Facts
from lakegraph.rules.policy import Policy
from lakegraph.rules.policy_file import load_policy, read_policy
from lakegraph.rules.rdf_files import read_quads
from lakegraph.rules.rulebook import open_rulebook
from lakegraph.rules.validation import validate
from lakegraph.settings import Settings
from tests.rules.estate import PREFIXES, counts, failed, reasons

SHAPES = """
<urn:my:big> sh:targetClass lg:Table ; sh:path lg:position ; sh:maxInclusive 10 ; lg:threshold "most" ;
    lg:ruleGroup "size" ; lg:needsValue lg:position ; sh:message "{$this} has {?value}, over {?threshold}." .
<urn:my:named> sh:targetClass lg:Table, lg:Job ; sh:path lg:comment ; sh:minCount 1 ;
    lg:threshold "comments" .
<urn:my:shy> sh:targetClass lg:Table ; sh:deactivated true ; lg:ruleGroup "size" ;
    sh:or ( [ sh:path lg:position ; sh:minExclusive 0.5e1 ; lg:threshold "least" ] [ sh:class lg:View ] ) ;
    sh:message "Not over {?threshold}." .
"""
DATA = """
<urn:a> a lg:Table ; lg:fqn "c.s.a" ; lg:position 5 .
<urn:b> a lg:Table ; lg:fqn "c.s-eu.b[1]" ; lg:position 20 .
<urn:c> a lg:Table ; lg:fqn "d.s.c" .
<urn:lakegraph:job:w1/7> a lg:Job ; lg:kind "Job" ; lg:name "c.s.Nightly" .
"""


def waiver(asset, rule="named", expires="2030-01-31"):
    return f'[[waivers]]\nrule = "{rule}"\nasset = "{asset}"\nreason = "Café"\nexpires = {expires}\n'


@pytest.fixture
def write(tmp_path):
    (tmp_path / "own.ttl").write_text(PREFIXES + SHAPES)
    (tmp_path / "data.ttl").write_text(PREFIXES + DATA)

    def write(text, head='format = 1\nshapes = ["own.ttl"]\n', encoding="utf-8", newline="\n"):
        (tmp_path / "lakegraph.toml").write_text(head + text, encoding=encoding, newline=newline)
        return tmp_path / "lakegraph.toml"

    return write


def check(path, warn=pytest.fail, today=date(2030, 1, 31)):
    rulebook = open_rulebook([], replace(read_policy(path), today=today))
    return validate(Facts(read_quads(path.with_name("data.ttl"))), rulebook, warn)


def messages(report, rule):
    return [finding.message for finding in report.findings if finding.rule == rule]


def test_a_node_that_lacks_a_needed_value_is_not_evaluated(write):
    report = check(write(""))

    assert (counts(report, "big"), reasons(report, "big")) == ((2, 1, 1), {"they have no lg:position": 1})
    assert messages(report, "big") == ["c.s-eu.b[1] has 20, over 10."]


def test_thresholds_replace_bounds_and_show_in_messages(write):
    report = check(write("[thresholds]\nmost = 4.5\nleast = 20\n[rules]\nshy = true"))

    assert messages(report, "big") == ["c.s-eu.b[1] has 20, over 4.5.", "c.s.a has 5, over 4.5."]
    assert messages(report, "shy") == ["Not over 20."] * 2


@pytest.mark.parametrize(
    ("switches", "enabled"),
    [
        ("", {"big", "named"}),
        ("named = false\nshy = true", {"big", "shy"}),
        ("shy = true\nsize = false", {"named", "shy"}),
    ],
)
def test_rules_and_groups_are_switched_and_one_that_is_off_is_no_blind_spot(write, switches, enabled):
    report = check(write(f"[rules]\n{switches}"))

    assert {each.rule for each in report.rules if each.enabled} == enabled
    assert {each.rule for each in (*report.findings, *report.not_evaluated)} == enabled


@pytest.mark.parametrize(
    ("asset", "waived"),
    [
        ("`C`.`s-eu`.`b[1]`", {"c.s-eu.b[1]"}),
        ("c.*", {"c.s.a", "c.s-eu.b[1]"}),
        ("*.s.*c", {"d.s.c"}),
        ("job:7", {"c.s.Nightly"}),
        ("Job:*nightly", {"c.s.Nightly"}),
    ],
)
def test_a_waived_finding_stays_visible_and_passes_the_gate(write, asset, waived):
    report = check(write(waiver(asset)))

    assert {(f.asset, f.waiver_reason, f.waiver_expires) for f in report.findings if f.waived} == {
        (name, "Café", "2030-01-31") for name in waived
    }
    assert {f.asset for f in report.failing("info") if f.rule == "named"} == failed(report, "named") - waived
    assert counts(report, "named") == (4, 4, 0)


def test_a_waiver_that_has_expired_or_matches_nothing_says_so(write):
    warnings = []
    path = write(waiver("c.s.a") + waiver("c.s", expires='"2031-01-01"'))

    report = check(path, warnings.append, today=date(2030, 2, 1))

    assert not any(finding.waived for finding in report.findings)
    assert [warning.partition(". ")[0] for warning in warnings] == [
        f"{path}, line 4: The waiver of named for c.s.a expired on 2030-01-31, and waives nothing",
        f"{path}, line 9: The waiver of named for c.s matches no finding",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(write, encoding):
    clean = read_policy(write(waiver("c.*")))

    assert read_policy(write(waiver("c.*"), encoding=encoding, newline="\r\n")) == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n[threshold]\nmost = 1", "line 4: There is no key `threshold`. Did you mean thresholds"),
        ("[thresholds]\n# mots = 2\nmost = 1\nmots = 1", "line 6: .* `mots`. Did you mean most"),
        ('[thresholds]\nmost = "90"', "line 4: most must be a number"),
        ("[thresholds]\nmost = nan", "line 4: most must be a number"),
        ("[thresholds]\nmost = true", "line 4: most must be a number"),
        ("[thresholds]\ncomments = 1.5", "line 4: comments is a count"),
        ("[rules]\nnamde = false", "line 4: There is no rule `namde`. Did you mean named"),
        ("[rules]\nnamed = 0", "line 4: named must be true"),
        ("[rules]\nrule_timeout = 5", "line 4: Move `rule_timeout` above"),
        ('rules = ["named"]', "line 3: rules must be a table"),
        ("rule_timeout = 0", "line 3: rule_timeout must be more than 0"),
        ("[rules]\nnamed = false\nnamed = true\n", "line 5 is not valid TOML"),
        ("rule_timeout =\N{NO-BREAK SPACE}5", "line 3 is not valid TOML.*no-break space"),
        ("[waivers]\nrule = 'named'", r"line 3: Start each waiver with a line \[\[waivers\]\]"),
        (waiver("a") + waiver("b", rule="bog"), "line 9: There is no rule `bog`"),
        (waiver("a") + waiver("b").replace('reason = "Café"\n', ""), "line 8: This waiver lacks `reason`"),
        (waiver("a").replace("Café", " "), "line 6: reason must be text"),
        (waiver("a").replace("expires", "expiry"), "line 7: There is no key `expiry`. Did you mean expires"),
        (waiver("a", expires='"soon"'), "line 7: expires must be a day"),
        (waiver("a", expires="2030-01-31T10:00:00"), "line 7: expires must be a day"),
    ],
    ids=range(20),
)
def test_a_mistake_is_named_with_its_line(write, text, message):
    with pytest.raises(BadInput, match=rf"lakegraph\.toml, {message}"):
        check(write(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "does not say its format"),
        ("format = 2\nnew = 1", "line 1: The format is 2, .* Upgrade"),
        ('format = 1\nshapes = ["gone"]', "line 2: .*gone does not exist"),
        ("format = 1\nshapes = 3", "line 2: shapes must be a list"),
    ],
)
def test_the_format_and_the_shapes_are_checked(write, text, message):
    with pytest.raises(BadInput, match=message):
        read_policy(write(text, head=""))


def test_the_named_file_wins_then_the_working_directory_then_the_data_directory(tmp_path, monkeypatch):
    files = [tmp_path / "named.toml", tmp_path / "work/lakegraph.toml", tmp_path / "data/lakegraph.toml"]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.write_text("format = 1")
    monkeypatch.chdir(tmp_path / "work")
    settings = Settings(data_dir=tmp_path / "data")
    monkeypatch.setenv("LAKEGRAPH_CONFIG", str(files[0]))

    assert load_policy(Settings()).path == files[0]
    files[0].unlink()
    with pytest.raises(BadInput, match=r"named\.toml cannot be read"):
        load_policy(Settings())
    for file in files[1:]:
        assert load_policy(settings).path == file
        file.unlink()
    assert load_policy(settings).effect() == Policy().effect()


def test_a_query_that_would_run_for_ever_is_stopped_and_reported(write, tmp_path):
    patterns = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(12))
    query = f"SELECT $this {{ {patterns} FILTER (?s0 = 1) }}"
    slow = f'<urn:my:slow> sh:targetClass lg:Table ; sh:sparql [ sh:select "{query}" ] .'
    (tmp_path / "own.ttl").write_text(PREFIXES + SHAPES + slow)

    report = check(write("rule_timeout = 0.05"))

    assert (counts(report, "slow"), counts(report, "named")) == ((0, 0, 3), (4, 4, 0))
    assert [reason.partition(" (")[0] for reason in reasons(report, "slow")] == [
        "it was stopped after 0.05 s"
    ]
