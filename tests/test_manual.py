"""The manual's commands, queries and sample files are run, page by page, on a copy of the demo."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from lakegraph.building.suggesting import users_words
from lakegraph.cli.main import app
from lakegraph.model.vocab import PREFIXES
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import simulator_process
from lakegraph.sparql.advice import warnings_for
from tests.support.serving import running

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
# They never end, or they name a workspace, a store, an id or a day that only a reader has. They are parsed.
NOT_RUN = re.compile(
    r"\bserve\b|\bmcp\b|https?://|--profile|\bprod\b|\bID\b|\d{4}-\d\d-\d\d|^lakegraph publish"
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line.split("  #")[0].strip() for line in lines if re.match(r"(\w+=\S+ )*(lakegraph|curl) ", line)]


def is_run(command):
    return not NOT_RUN.search(command.replace("http://127.0.0.1:8000", ""))


@pytest.fixture(scope="module")
def twice_scanned(demo_dir, tmp_path_factory, run):
    data_dir = shutil.copytree(demo_dir, tmp_path_factory.mktemp("manual") / "data")
    with simulator_process() as workspace:
        assert run("scan", "--data-dir", data_dir, env=workspace.environment()).returncode == 0
        with running(Service(Settings(data_dir=data_dir), Options(refresh_on_start=False))) as url:
            yield data_dir, workspace.environment(), url


@pytest.mark.parametrize("page", sorted(page for page in PAGES if any(map(is_run, commands(page)))))
def test_the_commands_of_a_page_work_in_their_order(page, twice_scanned, tmp_path):
    data_dir, credentials, url = twice_scanned
    shape = blocks("policy.md", "turtle")[0]
    files = {
        "policy/owners.ttl": shape,
        "mine.ttl": shape,
        "any.ttl": "<urn:x:t> a <urn:lakegraph:vocab#Table> .",
        "mine.rq": "ASK {}",
        "lattice_config.json": '{"catalogs": ["gold"]}',
        "lakegraph.toml": "".join(blocks(page, "toml")) or "format = 1",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    environment = os.environ | credentials
    environment["LAKEGRAPH_DATA_DIR"] = str(shutil.copytree(data_dir, tmp_path / "data"))
    preamble = f"""set -o pipefail
        lakegraph() {{ {shlex.quote(sys.executable)} -m lakegraph "$@"; }}
        curl() {{ command curl --fail-with-body --noproxy '*' "$@"; }}\n"""

    for command in filter(is_run, commands(page)):
        script = ["bash", "-c", preamble + command.replace("http://127.0.0.1:8000", url)]
        result = subprocess.run(script, cwd=tmp_path, env=environment, capture_output=True, text=True)
        # The demo has findings, and none that is new.
        is_failing_gate = "--fail-on" in command and "--baseline" not in command
        assert result.returncode == int(is_failing_gate), (command, result.stderr, result.stdout[-500:])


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


@pytest.mark.parametrize("page", ["insights.md", "sensitivity.md"])
def test_a_sample_file_of_words_is_taken(page, tmp_path):
    (tmp_path / "words.ttl").write_text(blocks(page, "turtle")[0], encoding="utf-8")

    assert "altLabel" in users_words(Settings(words=tmp_path / "words.ttl"))
