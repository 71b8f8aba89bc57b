"""The command line in a process of its own, forked from one that has done the imports."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


def run_command(*arguments, env=None, input="", cwd=None):
    arguments = [str(argument) for argument in arguments]
    environment = {**os.environ, **(env or {})}
    if any(name.startswith("PYTHON") for name in env or ()):  # Only a new interpreter heeds these.
        command = [sys.executable, "-m", "lakegraph", *arguments]
        return subprocess.run(command, env=environment, input=input, cwd=cwd, capture_output=True, text=True)
    with TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_text(input, encoding="utf-8")
        process = _FORKS.Process(target=_main, args=(arguments, environment, cwd or Path.cwd(), streams))
        process.start()
        process.join(300)
        if process.is_alive():
            process.kill()
            raise TimeoutError(f"lakegraph {' '.join(arguments)} did not end")
        return subprocess.CompletedProcess(
            arguments, process.exitcode, *(s.read_text("utf-8") for s in streams[1:])
        )


def _main(arguments, environment, cwd, streams):
    from lakegraph.cli.main import main

    os.environ.clear()
    os.environ.update({name: str(value) for name, value in environment.items()})
    os.chdir(cwd)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT if number else os.O_RDONLY), number)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115 - it lasts as long as the process
    sys.argv = ["lakegraph", *arguments]
    sys.modules["__main__"].__package__ = None
    main()
