"""The manual's commands, queries and sample files are run, page by page, on a copy of the demo."""

import doctest
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.main import get_command

from docs import examples
from lakegraph.building.suggesting import users_words
from lakegraph.cli.main import app
from lakegraph.model.vocab import PREFIXES
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.sparql.advice import warnings_for
from tests.support.serving import running

pytestmark = pytest.mark.scenario

PAGES = {
    path.relative_to(examples.ROOT).as_posix(): path.read_text(encoding="utf-8") for path in examples.PAGES
}
# They never end, or they name a workspace, store, project, id or day that only a reader has. They are parsed.
NOT_RUN = re.compile(
    r"\bserve\b|\bmcp\b|https?://|--profile|\bprod\b|\bID\b|\d{4}-\d\d-\d\d|^lakegraph publish|target/"
)


def blocks(page, language):
    return [block["text"] for block in examples.BLOCK.finditer(PAGES[page]) if block["language"] == language]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line.split("  #")[0].strip() for line in lines if re.match(r"(\w+=\S+ )*(lakegraph|curl) ", line)]


def is_run(command):
    """A plain scan is left out too, as the fixture has run it twice."""
    return command != "lakegraph scan" and not NOT_RUN.search(command.replace("http://127.0.0.1:8000", ""))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with examples.scanned_demo(tmp_path_factory.mktemp("manual")) as demo:
        yield demo


@pytest.fixture(scope="module")
def url(demo):
    with running(Service(Settings(data_dir=demo.scanned_twice), Options(refresh_on_start=False))) as url:
        yield url


def test_the_outputs_shown_are_what_the_demo_prints(demo):
    for text in PAGES.values():
        assert text == examples.with_true_outputs(text, demo), "run `python docs/generate.py --examples`"


def test_the_python_shown_prints_what_the_page_says(demo, monkeypatch):
    monkeypatch.setenv("LAKEGRAPH_DATA_DIR", str(demo.scanned_once))
    [shown], report = blocks("docs/reference/python.md", "pycon"), []
    session = doctest.DocTestParser().get_doctest(shown, {}, "python.md", None, 0)

    doctest.DocTestRunner().run(session, out=report.append)

    assert session.examples and not report, "".join(report)


def test_a_wrong_output_is_corrected_and_a_failure_must_be_shown(demo):
    page = "```console\n$ lakegraph query failing-jobs --format csv | cut -d, -f1\nid\n{}\n```"

    assert examples.with_true_outputs(page.format(208), demo) == page.format(207)
    with pytest.raises(RuntimeError, match="exits 2"):
        examples.with_true_outputs("```console\n$ lakegraph impact no.such.table\n```", demo)


def test_the_commands_of_each_page_work_in_their_order(demo, url, tmp_path, monkeypatch):
    shape = blocks("docs/guides/ci-gate.md", "turtle")[0]
    files = {
        "policy/owners.ttl": shape,
        "mine.ttl": shape,
        "queries/mine.rq": "ASK {}",
        "any.ttl": "<urn:x:t> a <urn:lakegraph:vocab#Table> .",
        "mine.rq": "ASK {}",
        "lattice_config.json": '{"catalogs": ["gold"]}',
    }
    for page in (page for page in PAGES if any(map(is_run, commands(page)))):
        data_dir = shutil.copytree(demo.scanned_twice, tmp_path / page / "data")
        monkeypatch.chdir(data_dir.parent)
        for name, text in (files | {"lakegraph.toml": "".join(blocks(page, "toml")) or "format = 1"}).items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")

        for command in filter(is_run, commands(page)):
            if command.startswith("curl"):
                words = shlex.split(command.replace("http://127.0.0.1:8000", url))
                result = subprocess.run([*words, "--fail-with-body", "--noproxy", "*"], capture_output=True)
            else:
                result = examples.run(command, {**demo.credentials, "LAKEGRAPH_DATA_DIR": str(data_dir)})
            assert result.returncode == 0, (page, command, result.stderr, result.stdout[-500:])


@pytest.mark.parametrize("line", sorted({c for page in PAGES for c in commands(page) if not is_run(c)}))
def test_the_other_commands_have_only_options_that_exist(line):
    for invocation in re.findall(r"\blakegraph ([^&|>]*)", line):
        command, words = get_command(app), shlex.split(invocation)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("query", sorted(query for page in PAGES for query in blocks(page, "sparql")))
def test_a_query_runs_and_uses_only_terms_that_exist(query, demo_snapshot):
    demo_snapshot.open().query(query, prefixes=PREFIXES)

    assert warnings_for(query, names_a_dataset=False, has_named_graphs=True) == []


@pytest.mark.parametrize("page", ["docs/concepts/insights.md", "docs/concepts/sensitivity.md"])
def test_a_sample_file_of_words_is_taken(page, tmp_path):
    (tmp_path / "words.ttl").write_text(blocks(page, "turtle")[0], encoding="utf-8")

    assert "altLabel" in users_words(Settings(words=tmp_path / "words.ttl"))


def test_the_contributors_rule_finds_a_job_without_a_schedule(demo, tmp_path):
    (tmp_path / "rule.ttl").write_text(blocks("CONTRIBUTING.md", "turtle")[0], encoding="utf-8")

    command = f"lakegraph validate --shapes {tmp_path} --rule unscheduled_job --format csv"
    found = examples.run(command, {"LAKEGRAPH_DATA_DIR": str(demo.scanned_once)}).stdout

    assert "has no schedule" in found
    assert "quarterly_vat_return" not in found
