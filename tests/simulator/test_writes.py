"""What the simulator applies and refuses, through the real clients."""

import io

import pytest
from databricks.sdk.errors import NotFound, PermissionDenied
from databricks.sdk.service.files import FilesAPI
from databricks.sql.exc import RequestError, ServerOperationError

from tests.simulator.clients import rows

TOO_MANY = ", ".join(f"'k{number}' = ''" for number in range(51))


@pytest.fixture(autouse=True)
def _tables(estate):
    estate.table("c.s.t")
    estate.view("c.s.v")
    estate.volume("c.s.files")


@pytest.mark.parametrize(
    ("literal", "text"),
    [("'it''s'", "its"), (r"'a\'b\\c\n\u0041\%\q'", "a'b\\c\nA\\%q"), ("'a${x}b :c'", "ab :c")],
)
def test_literals_are_read_as_spark_reads_them(simulator, estate, literal, text):
    rows(simulator, f"COMMENT ON TABLE c.s.t IS {literal}")

    assert estate.tables["c.s.t"]["comment"] == text


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("ALTER TABLE c.s.v SET TAGS ('k' = 'v')", "EXPECT_TABLE_NOT_VIEW"),
        ("ALTER VIEW c.s.t OWNER TO `owner@example.com`", "EXPECT_VIEW_NOT_TABLE"),
        ("ALTER TABLE c.s.t SET TAGS ('a-b' = 'v')", "INVALID_PARAMETER_VALUE"),
        (f"ALTER TABLE c.s.t SET TAGS ({TOO_MANY})", "QUOTA_EXCEEDED"),
        ("ALTER TABLE c.s.t OWNER TO `nobody`", "PRINCIPAL_DOES_NOT_EXIST"),
        ("COMMENT ON COLUMN c.s.t.other IS 'x'", "UNRESOLVED_COLUMN"),
        ("COMMENT ON TABLE c.s.t IS :text", "PARSE_SYNTAX_ERROR"),
        ("COMMENT ON TABLE c.s.t IS 'x'; SELECT 1", "PARSE_SYNTAX_ERROR"),
        ("CREATE TABLE c.other.t (a INT)", "SCHEMA_NOT_FOUND"),
    ],
)
def test_what_databricks_refuses_is_refused(simulator, estate, statement, error):
    with pytest.raises(ServerOperationError, match=error):
        rows(simulator, statement)

    assert not estate.tags


def test_a_table_keeps_its_rows_and_parameters_are_limited(simulator):
    rows(simulator, "CREATE TABLE c.s.new (a INT NOT NULL, b STRING)")
    rows(simulator, insert := "INSERT INTO c.s.new (a, b) VALUES (:a, :b)", {"a": 1, "b": "${x}'"})

    with pytest.raises(RequestError):
        rows(simulator, insert, {"a": 2, "b": "x" * 2**20})
    assert rows(simulator, "SELECT a, b FROM c.s.new") == [(1, "${x}'")]


def test_files_need_a_volume_and_grants(client, estate):
    files = FilesAPI(client.api_client)
    files.upload("/Volumes/c/s/files/a b", io.BytesIO(b"\0x"))

    assert files.download("/Volumes/c/s/files/a b").contents.read() == b"\0x"
    with pytest.raises(NotFound):
        files.create_directory("/Volumes/c/s/other/a")
    estate.admin = False
    with pytest.raises(PermissionDenied):
        files.delete("/Volumes/c/s/files/a b")
