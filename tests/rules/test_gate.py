"""The gate, its baseline, and the reports that CI reads."""

import json
from xml.etree import ElementTree

import pytest

from tests.rules.estate import BASE, PREFIXES, coverage, relation
from tests.support.graphs import snapshot_of
from tests.support.serving import command_line

TAGGED = "lg:hasTag <urn:tag>"
READ = coverage("tables") + coverage("table_tags")
SHAPE = """<urn:my:tagged> sh:targetClass lg:Table ; sh:path lg:hasTag ; sh:minCount 1 ; lg:ruleGroup "own" ;
    lg:listedBy "tables" ; lg:needsSource "table_tags" ; sh:severity sh:Warning ;
    sh:message "{$this} is bare: {$this lg:comment}" ; lg:remedy "Tag it." ."""
POLICY = """format = 1
shapes = ["own.ttl"]
rules = {health = false, governance = false, offender = false, policy = false, integrity = false}
[[waivers]]
rule = "tagged"
asset = "c.s.waived"
reason = "Soon gone."
expires = 2999-01-31
"""


@pytest.fixture
def validate(tmp_path, monkeypatch, capsys):
    """Takes the latest scan, options, and the scan named `old`. Returns (status, stdout, stderr)."""
    (tmp_path / "own.ttl").write_text(PREFIXES + SHAPE)
    (tmp_path / "lakegraph.toml").write_text(POLICY)
    monkeypatch.chdir(tmp_path)
    scans = {}
    monkeypatch.setattr("lakegraph.api.local.snapshot_of", lambda settings, scan: scans[scan])
    run = command_line(None, monkeypatch, capsys)

    def validate(latest, *options, old=""):
        for name, turtle in (("latest", latest), ("old", old)):
            scans[name] = snapshot_of(BASE + turtle, tmp_path / f"{name}{hash(turtle)}")
        return run("validate", *options)

    return validate


@pytest.mark.parametrize(
    ("graph", "options", "status", "said"),
    [
        (READ + relation("t"), "--fail-on warning", 1, "The gate failed: 1 finding"),
        (READ + relation("t"), "--fail-on violation --strict", 0, "The gate passed."),
        (READ + relation("waived"), "--fail-on info --strict", 0, "Using the policy in"),
        (
            READ + relation("t", TAGGED) + relation("u", "lg:isBrowseOnly true"),
            "--fail-on info",
            0,
            "passed, but 1 rule could not be evaluated",
        ),
        (
            READ + relation("t", TAGGED) + relation("u", "lg:isBrowseOnly true"),
            "--fail-on info --strict",
            4,
            "1 rule could not be evaluated in full",
        ),
        (coverage("tables") + relation("t"), "--fail-on warning", 4, "tagged could not run at all"),
        (coverage("tables") + relation("t"), "--fail-on violation", 0, "The gate passed."),
        (READ + relation("t"), "--rule tagged --rule own --fail-on warning", 1, "failed: 1 finding"),
        (READ + relation("t"), "--rule taged --fail-on warning", 2, "Did you mean tagged"),
        (READ + relation("t"), "--rule no_comment --fail-on warning", 2, "no_comment is switched off"),
        (coverage("tables") + relation("t"), "--fail-on info --strict", 4, "The gate is undecided"),
        (
            READ + relation("t") + relation("u", "lg:isBrowseOnly true"),
            "--fail-on info --strict",
            1,
            "failed",
        ),
        (coverage("tables") + relation("t"), "--fail-on violation --strict", 0, "The gate passed."),
        (READ, "--data x.ttl --baseline old", 2, "Leave one out"),
    ],
    ids=range(14),
)
def test_the_exit_status(validate, graph, options, status, said):
    code, _, stderr = validate(graph, *options.split())

    assert (code, said in stderr) == (status, True), stderr


@pytest.mark.parametrize(
    ("old", "verdict", "statuses"),
    [
        (READ + relation("t"), "known", (0, 0)),
        (READ + relation("t", TAGGED), "new", (1, 1)),
        (READ, "new", (1, 1)),
        (coverage("tables", "complete", "c.other") + '[] a lg:Scan ; lg:scope "c" .', "new", (1, 1)),
        (coverage("tables") + coverage("table_tags", "denied") + relation("t"), "unknown", (0, 4)),
        (READ + coverage("tables", "denied", "c.s"), "unknown", (0, 4)),
        (coverage("schemas", "failed", "c"), "unknown", (0, 4)),
        (READ + '[] a lg:Scan ; lg:scope "d" .', "unknown", (0, 4)),
    ],
    ids=[
        "had",
        "passed",
        "new table",
        "new schema",
        "unjudged",
        "unlisted",
        "schema unlisted",
        "out of scope",
    ],
)
def test_a_baseline_fails_only_what_is_known_to_be_new(validate, old, verdict, statuses):
    options = ("--baseline", "old", "--fail-on", "warning", "--format", "json")

    status, stdout, _ = validate(READ + relation("t"), *options, old=old)
    strict_status, _, _ = validate(READ + relation("t"), *options, "--strict", old=old)

    assert [finding["baseline"] for finding in json.loads(stdout)["findings"]] == [verdict]
    assert (status, strict_status) == statuses


def test_a_baseline_does_not_excuse_a_finding_whose_waiver_has_expired(validate, tmp_path):
    (tmp_path / "lakegraph.toml").write_text(POLICY.replace("2999", "2001"))
    graph = READ + relation("t") + relation("waived")

    status, stdout, _ = validate(
        graph, "--baseline", "old", "--fail-on", "info", "--format", "json", old=graph
    )

    assert (status, [f["baseline"] for f in json.loads(stdout)["findings"]]) == (1, ["known", "new"])


SHARE = '<urn:out> a lg:Share ; lg:kind "Share" ; lg:name "out" ; lg:fqn "out" .'
SCOPED = '[] a lg:Scan ; lg:scope "d" ; lg:clock "2026-01-02T00:00:00Z" .'


@pytest.mark.parametrize(
    ("asset", "old", "verdict"),
    [
        (SHARE, SCOPED + coverage("shares"), "new"),
        (SHARE, READ + coverage("shares", "denied"), "unknown"),
        (relation("t"), READ + coverage("catalogs", "partial"), "new"),
        (relation("t", 'lg:createdAt "2026-01-03T00:00:00Z"'), SCOPED, "new"),
        (relation("t", 'lg:createdAt "2026-01-01T00:00:00Z"'), SCOPED, "unknown"),
        (relation("t"), READ + '[] a lg:Scan ; lg:scope "*" ; lg:excludes "c.s" .', "unknown"),
    ],
    ids=["share", "shares unlisted", "another catalog", "created since", "created before", "excluded"],
)
def test_an_asset_is_new_by_its_own_listing_or_its_age(validate, tmp_path, asset, old, verdict):
    shape = SHAPE.replace("lg:Table", "lg:Table, lg:Share").replace("lg:hasTag", "lg:comment")
    (tmp_path / "own.ttl").write_text(PREFIXES + shape)

    stdout = validate(READ + coverage("shares") + asset, "--baseline", "old", "--format", "json", old=old)[1]

    assert [finding["baseline"] for finding in json.loads(stdout)["findings"]] == [verdict]


@pytest.mark.parametrize("need", ['lg:needsSource "table_tags"', "lg:needsValue lg:comment"])
@pytest.mark.parametrize("nesting", ["sh:property [ %s ]", "sh:or ( [ sh:property [ %s ] ] )"])
def test_what_a_nested_shape_needs_counts_for_its_rule(validate, tmp_path, need, nesting):
    nested = nesting % f"sh:path lg:hasTag ; sh:minCount 1 ; {need}"
    shape = f'<urn:my:tagged> sh:targetClass lg:Table ; lg:ruleGroup "own" ; sh:severity sh:Info ; {nested} .'
    (tmp_path / "own.ttl").write_text(PREFIXES + shape)

    status, _, _ = validate(coverage("tables") + relation("t"), "--fail-on", "info", "--strict")
    grave_status, _, _ = validate(coverage("tables") + relation("t"), "--fail-on", "violation", "--strict")

    # A property shape reports by its own severity, a violation; one within sh:or reports nothing itself.
    assert (status, grave_status) == (4, 4 if nesting.startswith("sh:property") else 0)


MIXED = (
    READ
    + relation("fine", TAGGED)
    + relation("hidden", "lg:isBrowseOnly true")
    + relation("odd", r'lg:comment "</failure> & [x](y) {0} \u0007"')
    + relation("waived")
)


def test_junit_fails_what_the_gate_fails_and_skips_the_rest(validate):
    root = ElementTree.fromstring(validate(MIXED, "--format", "junit", "--fail-on", "warning")[1])

    suite = root.find("testsuite[@name='tagged']")
    assert [(case[0].tag, case[0].get("message")) for case in suite] == [
        ("system-out", None),
        ("failure", "c.s.odd is bare: </failure> & [x](y) {0} \N{REPLACEMENT CHARACTER}"),
        ("skipped", "Waived until 2999-01-31: Soon gone."),
        ("skipped", "Not evaluated for 1: they are visible by BROWSE alone"),
    ]
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["4", "1", "2"]


def test_sarif_keeps_text_as_text_and_marks_waivers_and_blind_spots(validate):
    sarif = json.loads(
        validate(MIXED, "--format", "sarif", "--baseline", "old", old=READ + relation("odd"))[1]
    )

    [run] = sarif["runs"]
    odd, waived = run["results"]
    assert (sarif["version"], run["tool"]["driver"]["rules"][odd["ruleIndex"]]["id"]) == ("2.1.0", "tagged")
    assert odd["message"]["text"] == "c.s.odd is bare: </failure> & \\[x\\](y) {{0}} \a Remedy: Tag it."
    assert [(r["level"], r["baselineState"], len(r["suppressions"])) for r in (odd, waived)] == [
        ("warning", "unchanged", 0),
        ("warning", "new", 1),
    ]
    [notification] = run["invocations"][0]["toolExecutionNotifications"]
    assert notification["message"]["text"].endswith("they are visible by BROWSE alone")


def test_the_table_starts_with_a_summary_and_shows_what_fails_before_the_cap(validate):
    lines = validate(READ + relation("waived") + relation("z"), "--limit", "1")[1].splitlines()

    assert lines[0] == "2 findings from 1 rule (warning 2, waived 1)."
    assert lines[-3:] == [
        "  warning: c.s.z is bare: none",
        "    Tag it.",
        "  … and 1 more, which --format json lists",
    ]


@pytest.mark.parametrize(("fail_on", "is_blocked"), [("warning", True), ("violation", False)])
def test_every_report_tells_of_a_rule_that_could_not_run_as_the_exit_status_does(
    validate, fail_on, is_blocked
):
    def report(format):
        status, stdout, _ = validate(
            coverage("tables") + relation("t"), "--fail-on", fail_on, "--format", format
        )
        assert status == (4 if is_blocked else 0)
        return stdout

    gate = json.loads(report("json"))["gate"]
    assert (gate["verdict"], gate["not_run"]) == (("undecided", ["tagged"]) if is_blocked else ("passed", []))
    assert ElementTree.fromstring(report("junit")).get("errors") == str(int(is_blocked))
    assert json.loads(report("sarif"))["runs"][0]["invocations"][0]["executionSuccessful"] is not is_blocked


def test_a_gate_with_every_rule_switched_off_is_undecided(validate, tmp_path):
    (tmp_path / "lakegraph.toml").write_text(POLICY.replace("rules = {", "rules = {own = false, "))

    status, _, stderr = validate(READ + relation("t"), "--fail-on", "info")

    assert (status, "every rule is switched off" in stderr) == (4, True)


@pytest.mark.parametrize("namespace", ["urn:my:", "urn:lakegraph:rule:"])
def test_switching_the_policy_group_off_leaves_a_rule_of_the_users_on(validate, tmp_path, namespace):
    shape = SHAPE.replace('lg:ruleGroup "own" ;', "").replace("urn:my:", namespace)
    (tmp_path / "own.ttl").write_text(PREFIXES + shape)

    assert validate(READ + relation("t"), "--fail-on", "warning")[0] == 1
