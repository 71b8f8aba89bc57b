"""Run the manual's `console` blocks on the demo, in this process.

The demo's history ends at the hour in which it is made, so its amounts change from hour to hour. Here the
clock stands still, and every character of an output can be compared.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import time_machine

from lakegraph.cli.main import main
from lakegraph.simulator import Simulator, company

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
# A name after the language makes the block a file, which the page's later commands can use.
BLOCK = re.compile(r"^```(?P<language>\w+)(?: (?P<file>\S+))?\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL)
SECOND_SCAN = "<!-- second scan -->"
_CLOCK = datetime(2026, 3, 2, 9, tzinfo=UTC)
_READER = {"LOGNAME": "ann", "DATABRICKS_CONFIG_FILE": os.devnull}
_SHOW_STATUS = "echo $?"


@dataclass(frozen=True)
class Demo:
    scanned_once: Path
    scanned_twice: Path
    credentials: Mapping[str, str]


@contextmanager
def scanned_demo(folder: Path) -> Iterator[Demo]:
    """The second scan comes an hour after the first, when a table has gone and a grant was made."""
    with time_machine.travel(_CLOCK, tick=False) as clock, Simulator(estate := company()) as simulator:
        demo = Demo(folder / "once", folder / "twice", simulator.environment())
        _scan(demo.scanned_once, demo)
        shutil.copytree(demo.scanned_once, demo.scanned_twice)
        clock.shift(timedelta(hours=1))
        estate.drop("gold.supply_chain.replenishment_plan")
        estate.grant("sales-analysts", "SELECT", "silver.customers.customers")
        _scan(demo.scanned_twice, demo)
        yield demo


def _scan(data_dir: Path, demo: Demo) -> None:
    run("lakegraph scan", {**demo.credentials, "LAKEGRAPH_DATA_DIR": str(data_dir)}).check_returncode()


def run(line: str, environment: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    """A shell gets only what follows the command: a pipe or a redirection."""
    command, *rest = re.split(r" (?=\| |> )", line, maxsplit=1)
    others = {
        k: v for k, v in os.environ.items() if not k.startswith(("LAKEGRAPH_", "LATTICE_", "DATABRICKS_"))
    }
    stdout, stderr, status = io.TextIOWrapper(io.BytesIO(), write_through=True), io.StringIO(), 0
    with (
        patch.dict(os.environ, {**others, **_READER, **environment}, clear=True),
        patch.object(sys, "argv", shlex.split(command)),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as stop:
            status = int(stop.code or 0)
    stdout.seek(0)
    output = stdout.read()
    if rest:
        shell = ["bash", "-c", f"cat {rest[0]}"]
        output = subprocess.run(
            shell, input=output, stdout=subprocess.PIPE, encoding="utf-8", check=True
        ).stdout
    return subprocess.CompletedProcess(line, status, output, stderr.getvalue())


def write_file(block: re.Match[str]) -> None:
    if block["file"]:
        Path(block["file"]).parent.mkdir(parents=True, exist_ok=True)
        Path(block["file"]).write_text(block["text"], encoding="utf-8")


def _transcript(shown: str, environment: Mapping[str, str]) -> str:
    commands = re.findall(r"^\$ (.*)", shown, re.MULTILINE)
    text = ""
    for command, following in zip(commands, [*commands[1:], ""], strict=True):
        if command == _SHOW_STATUS:
            continue
        result = run(command, environment)
        if result.returncode and following != _SHOW_STATUS:
            raise RuntimeError(f"`{command}` exits {result.returncode}: {result.stderr}")
        complaint = result.stderr.splitlines(keepends=True)[-1:] if result.returncode else []
        text += "".join([f"$ {command}\n", result.stdout, *complaint])
        if following == _SHOW_STATUS:
            text += f"$ {_SHOW_STATUS}\n{result.returncode}\n"
    return "".join(line.rstrip() + "\n" for line in text.rstrip().splitlines())


def with_true_outputs(page: str, demo: Demo) -> str:
    """A page has a copy of the data to itself. Below the mark `SECOND_SCAN`, it has both scans."""
    with TemporaryDirectory() as folder, chdir(folder):

        def refreshed(block: re.Match[str]) -> str:
            write_file(block)
            if block["language"] != "console":
                return block[0]
            source = demo.scanned_twice if SECOND_SCAN in page[: block.start()] else demo.scanned_once
            data_dir = Path(folder, source.name)
            if not data_dir.exists():
                shutil.copytree(source, data_dir)
            environment = {**demo.credentials, "LAKEGRAPH_DATA_DIR": str(data_dir)}
            return f"```console\n{_transcript(block['text'], environment)}```"

        return BLOCK.sub(refreshed, page)


def rewrite_outputs() -> None:
    with TemporaryDirectory() as folder, scanned_demo(Path(folder)) as demo:
        for page in PAGES:
            page.write_text(with_true_outputs(page.read_text(encoding="utf-8"), demo), encoding="utf-8")
