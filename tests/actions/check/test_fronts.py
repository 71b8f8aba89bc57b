"""The command's formats, the route, and the guide's workflow."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from lakegraph.exports.check_markdown import as_markdown
from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from tests.support.commands import run_command
from tests.support.serving import client_of

GUIDE = Path(__file__).parents[3] / "docs/guides/check.md"
MIGRATION = """USE c.s;
DROP TABLE unused;
DROP TABLE orders;
CALL tidy();
DROP TABLE wide; -- lakegraph: accept Agreed
"""


@pytest.fixture
def check(checked_dir, tmp_path):
    (tmp_path / "a b.sql").write_text(MIGRATION.replace("\n", "\r\n"), encoding="utf-16")
    return lambda *given, **more: run_command(
        "check", *given, "--data-dir", checked_dir, cwd=tmp_path, **more
    )


@pytest.mark.parametrize(
    ("given", "status", "said"),
    [
        (["--drop", "c.s.unused"], 0, "no-use-observed: 1 change."),
        (
            ["--rename", "orders=o2", "--catalog", "c", "--schema", "s"],
            1,
            "rename c.s.orders → c.s.o2: breaks",
        ),
        (["--drop", "c.s.unused", "--max-age", "0"], 4, "Scan again."),
        (["-", "--var", "t=orders"], 1, "drop c.s.orders (stdin:1): breaks"),
        (["missing.sql"], 2, "missing.sql cannot be read"),
        (["--rename", "c.s.orders"], 2, "OLD=NEW"),
    ],
)
def test_the_exit_status_follows_the_verdict(check, given, status, said):
    done = check(*given, input="DROP TABLE c.s.${t}")
    assert done.returncode == status and said in done.stdout + done.stderr


def test_json_csv_and_sarif_point_at_the_file_and_line(check):
    answer, table, sarif = (check("a b.sql", "--format", each).stdout for each in ("json", "csv", "sarif"))
    answer, [run] = json.loads(answer), json.loads(sarif)["runs"]
    expected = [("2", "no-use-observed"), ("3", "breaks"), ("5", "breaks")]
    assert [(str(each["line"]), each["verdict"]) for each in answer["changes"]] == expected
    assert [(each["file"], each["line"]) for each in answer["unread"]] == [("a b.sql", 4)]
    assert [(r["line"], r["verdict"]) for r in csv.DictReader(io.StringIO(table))] == [
        *expected,
        ("4", "unknown"),
    ]
    assert [
        (
            each["ruleId"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"],
            len(each["suppressions"]),
        )
        for each in run["results"]
        for place in [each["locations"][0]["physicalLocation"]]
    ] == [("breaks", "a%20b.sql", 3, 0), ("breaks", "a%20b.sql", 5, 1), ("unread", "a%20b.sql", 4, 0)]


def test_markdown_leads_with_what_breaks_and_folds_the_rest(checker):
    shown, _, folded = as_markdown(checker.check(sql=MIGRATION)).partition("<details>")
    assert re.findall(r"^#+ (.*)", shown, re.MULTILINE) == [
        *("lakegraph check: breaks", "What breaks", "Unread", "Accepted", "Who to tell")
    ]
    assert "`bob@example.com`" in shown and "c.s.unused" in folded and "c.s.unused" not in shown


def test_names_stay_text_in_markdown(checker):
    odd = "@everyone ` [a](b) <img> #1 | **x**"
    name = odd.replace("`", "``")
    sql = f"CREATE TABLE c.s.`{name}` (a INT); DROP TABLE c.s.`{name}\n\n2`;"
    sql += f"DROP TABLE c.s.orders -- lakegraph: accept {odd}"
    blocks = MarkdownIt().parse(as_markdown(checker.check(sql={f"{odd}\n# h": sql})))
    pieces = [each for block in blocks for each in block.children or [block]]
    assert {each.type for each in pieces if re.search("everyone|img|#1", each.content)} == {"code_inline"}


def test_a_long_answer_fits_a_comment(checker):
    sql = "".join(
        f"DROP TABLE c.s.{'t' * 900}{n}; CREATE TABLE c.s.{'n' * 900}{n} (a INT);" for n in range(100)
    )
    text = as_markdown(checker.check(sql={"f" * 900: sql}))
    assert len(text) < 65_536 and "more, which `--format json` lists" in text


def test_the_route_takes_content_and_never_a_path(checker, checked_dir, tmp_path):
    (file := tmp_path / "drop.sql").write_text("DROP TABLE c.s.orders")
    with client_of(Service(Settings(data_dir=checked_dir), Options(refresh_on_start=False))) as http:

        def post(format="json", **body):
            return http.post("/api/v1/check", params={"format": format}, json=body)

        assert post(sql={"m.sql": MIGRATION}).json() == checker.check(sql={"m.sql": MIGRATION}).as_json()
        assert post("markdown", drop=["c.s.orders"]).text.startswith("## lakegraph check: breaks")
        assert (
            post("sarif", drop=["orders"], schema="c.s").json()["runs"][0]["results"][0]["level"] == "error"
        )
        assert post(sql=str(file)).json()["changes"] == []
        assert "not JSON" in post(dbt=str(file)).text
        assert all(post(**body).is_client_error for body in ({"files": [str(file)]}, {}))


@pytest.mark.scenario
def test_the_guides_workflow_checks_the_files_of_a_pull_request(checked_dir, tmp_path):
    [workflow] = re.findall(r"```yaml\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    checking, commenting = (
        each["run"] for each in yaml.safe_load(workflow)["jobs"]["check"]["steps"] if "run" in each
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {
        **os.environ,
        "PATH": path,
        "LAKEGRAPH_DATA_DIR": str(checked_dir),
        "BASE": "HEAD~1",
        "PR": "7",
    }

    def shell(script):
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    def commit(name, text):
        (tmp_path / "migrations" / name).write_text(text)
        shell(
            "git add migrations; git -c user.name=t -c user.email=t@example.com commit -m t"
        ).check_returncode()

    shell("git init; mkdir migrations").check_returncode()
    commit("1.sql", "DROP TABLE c.s.wide")
    commit("notes.txt", "No SQL has changed.")
    assert shell(checking).returncode == 0
    commit("2 new.sql", "DROP TABLE c.s.orders")
    assert shell(checking).returncode == 1
    assert len(json.loads((tmp_path / "check.sarif").read_text())["runs"][0]["results"]) == 1
    comment = shell(f'gh() {{ cat "$5"; }}; {commenting}').stdout
    assert "`c.s.orders` at `migrations/2 new.sql:1`: breaks" in comment and "c.s.wide" not in comment
