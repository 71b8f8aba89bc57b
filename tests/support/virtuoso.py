"""A real Virtuoso of our own, in a folder and on free loopback ports."""

import os
import shutil
import socket
import subprocess
import time

import pytest

PASSWORD = "correct-horse-battery"
_SETTINGS = """
[Database]
DatabaseFile = virtuoso.db
ErrorLogFile = virtuoso.log
TransactionFile = virtuoso.trx
xa_persistent_file = virtuoso.pxa
[TempDatabase]
DatabaseFile = temp.db
TransactionFile = temp.trx
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
NumberOfBuffers = 40000
MaxDirtyBuffers = 30000
[HTTPServer]
ServerPort = 127.0.0.1:{http}
ServerThreads = 40
MaxKeepAlives = 30
[SPARQL]
ResultSetMaxRows = {most_rows}
MaxQueryExecutionTime = 300
"""


class Virtuoso:
    def __init__(self, directory, most_rows=10_000):
        if not shutil.which("virtuoso-t"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Install virtuoso-opensource-7-bin.")
        with socket.create_server(("127.0.0.1", 0)) as sql, socket.create_server(("127.0.0.1", 0)) as http:
            self.sql_port, self.port = sql.getsockname()[1], http.getsockname()[1]
        self.directory = directory
        self.endpoint = f"http://127.0.0.1:{self.port}/sparql"
        self.graph_store = f"http://127.0.0.1:{self.port}/sparql-graph-crud-auth"
        settings = _SETTINGS.format(sql=self.sql_port, http=self.port, most_rows=most_rows)
        (directory / "virtuoso.ini").write_text(settings)

    def __enter__(self):
        log = self.directory / "output"
        with log.open("w") as output:
            command = ["virtuoso-t", "+foreground", "+configfile", "virtuoso.ini"]
            self.process = subprocess.Popen(command, cwd=self.directory, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while "Server online at" not in log.read_text():
                assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            # The account that docs/guides/publishing.md has people make.
            self.sql(f"DB.DBA.USER_CREATE('lakegraph', '{PASSWORD}'); GRANT SPARQL_UPDATE TO \"lakegraph\";")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def sql(self, statements):
        """As the administrator of a new database."""
        command = ["isql-vt", f"127.0.0.1:{self.sql_port}", "dba", "dba", f"exec={statements}"]
        result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300)
        assert "Error" not in result.stderr, result.stderr

    def environment(self, publication="default"):
        return {
            "LAKEGRAPH_ENDPOINT": self.endpoint,
            "LAKEGRAPH_GRAPH_STORE": self.graph_store,
            "LAKEGRAPH_ENDPOINT_USER": "lakegraph",
            "LAKEGRAPH_ENDPOINT_PASSWORD": PASSWORD,
            "LAKEGRAPH_PUBLICATION": publication,
        }

    def settings(self, publication="default"):
        from lakegraph.remote.store.endpoint import Endpoint

        variables = self.environment(publication).items()
        return Endpoint(**{name.removeprefix("LAKEGRAPH_").lower(): value for name, value in variables})
