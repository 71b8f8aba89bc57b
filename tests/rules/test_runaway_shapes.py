"""Shapes that no look at the clock would stop."""

import pytest

from lakegraph.rules.policy import Policy
from lakegraph.rules.validation import validate_file
from tests.rules.estate import PREFIXES, counts, reasons

pytestmark = pytest.mark.faults

DATA = f'<urn:a> a lg:Table ; lg:name "{"a" * 60}!" . <urn:b> a lg:View ; lg:name "snake_case", "Camel" .'


@pytest.fixture
def files(tmp_path):
    def write(shapes):
        (tmp_path / "data.ttl").write_text(PREFIXES + DATA)
        (tmp_path / "own.ttl").write_text(PREFIXES + shapes)
        return tmp_path / "data.ttl", tmp_path / "own.ttl"

    return write


def test_a_pattern_that_backtracks_is_stopped_and_the_next_rule_runs(files):
    data, shapes = files("""
        <urn:my:slow> sh:targetClass lg:Table ; sh:property [ sh:path lg:name ; sh:pattern "^(a+)+$" ] .
        <urn:my:snake> sh:targetClass lg:View ; sh:path lg:name ; sh:pattern "^[a-z]+(_[a-z]+)*$" ;
            sh:message "{?value} is not in snake case." .
    """)

    report = validate_file(data, [shapes], pytest.fail, Policy(rule_timeout=0.5))

    assert counts(report, "slow") == (0, 0, 1) and "stopped after 0.5 s" in "".join(reasons(report, "slow"))
    assert [finding.message for finding in report.findings] == ["Camel is not in snake case."]


def test_a_shape_that_fills_the_memory_is_refused(files, run):
    doubling = " ".join(f"BIND (CONCAT(?v{n}, ?v{n}) AS ?v{n + 1})" for n in range(23))
    query = f"SELECT $this {{ $this lg:name ?v0 {doubling} }}"
    data, shapes = files(f'<urn:my:big> sh:targetClass lg:Table ; sh:sparql [ sh:select "{query}" ] .')

    done = run("validate", "--data", data, "--shapes", shapes, env={"LAKEGRAPH_QUERY_MAX_MEMORY_MB": "200"})

    assert done.returncode == 2 and "more than 200 MB of memory" in " ".join(done.stderr.split())
