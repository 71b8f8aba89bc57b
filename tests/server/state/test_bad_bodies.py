"""Bodies that are too big, of the wrong shape or not Unicode, sent to every route that takes JSON."""

import json
import sqlite3
from contextlib import closing

import pytest
from fastapi import HTTPException

from lakegraph.server.routes.bodies import check_json
from lakegraph.simulator import Estate, Simulator
from tests.support.scanning import Workspace
from tests.support.served_shop import ORDERS, answer, query, served, stock

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    stock(estate := Estate())
    with Simulator(estate) as simulator:
        (workspace := Workspace(simulator, tmp_path_factory.mktemp("data"))).scan(warehouse=False)
        yield workspace


@pytest.fixture(scope="module")
def http(shop):
    with served(shop) as client:
        yield client


@pytest.fixture(scope="module")
def fields(http):
    """The method, path, name and schema of each field of each JSON body."""
    api, found = answer(http.get("/openapi.json")), []
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            body = json.dumps(route.get("requestBody", {}).get("content", {}).get("application/json"))
            for name, schema in api["components"]["schemas"].items():
                if f'/{name}"' in body:
                    found += [(method, path, *field) for field in schema["properties"].items()]
    return found


def test_a_huge_csv_is_refused_without_being_read_to_its_end(http):
    for content, cause in (
        # The open quote at the end would be the complaint if all of it were read.
        ("asset,note\n" + "a\n" * 2_000_000 + '"', "more than 5,000 assets. Split it at line 5,002."),
        ("asset,note" + "," * 4_000_000, "line 1 has over 20,000 characters"),
    ):
        reply = http.post("/api/v1/annotations/import", content=content, headers={"Content-Type": "text/csv"})

        assert reply.status_code == 400 and cause in reply.text


def test_a_long_list_of_faulty_items_gets_a_short_refusal_on_every_route(http, fields):
    lists = [(method, path, name) for method, path, name, schema in fields if '"array"' in json.dumps(schema)]
    assert {"/api/v1/annotations", "/api/v1/drafts", "/api/annotations/bulk"} <= {
        path for _, path, _ in lists
    }

    for method, path, name in [*lists, ("post", "/api/environment-scan", "ucMetadata")]:
        for count, statuses in ((2_000_000, {413}), (6_000, {400, 422})):
            reply = http.request(method, path, content=f'{{"{name}":[{"1," * count}1]}}', headers=HEADERS)
            assert reply.status_code in statuses and len(reply.content) < 1_000, (path, name)
    assert http.post("/mcp", content=f"[{'1,' * 2_000_000}1]", headers=HEADERS).status_code == 413


@pytest.mark.parametrize(
    "body",
    [{"assets": ["x" * 4_000_000]}, {"x" * 4_000_000: 1}, dict.fromkeys(map(str, range(9_000)), 1)],
    ids=["long name", "long field", "many fields"],
)
def test_a_refusal_does_not_quote_all_that_was_sent(http, body):
    reply = http.post("/api/v1/annotations", json=body)

    assert reply.is_client_error and len(reply.content) < 5_000


def test_values_are_counted_and_not_the_signs_in_their_text():
    check_json(json.dumps(['\\",[{'] * 20_000).encode())
    with pytest.raises(HTTPException, match="more than 20,000 values"):
        check_json(json.dumps(["\\"] * 20_001).encode("utf-16"))


def test_half_an_emoji_is_refused_in_every_field_and_nothing_is_stored(http, fields):
    for method, path, name, _ in [*fields, ("post", "/mcp", "params", None)]:
        reply = http.request(method, path, content=json.dumps({name: ["cut \ud83d"]}), headers=HEADERS)
        assert reply.status_code == 400 and f"{name}: The text is not Unicode" in reply.text, path
    note = {"assets": [ORDERS], "note": "cut \ud83d"}
    for body in (json.dumps(note), json.dumps(note, ensure_ascii=False).encode(errors="surrogatepass")):
        assert http.post("/api/v1/annotations", content=body, headers=HEADERS).status_code == 400
    csv = f"asset,note\n{ORDERS},cut \ud83d\n"
    for encoding in ("utf-8", "utf-16"):
        body = csv.encode(encoding, "surrogatepass")
        assert http.post("/api/v1/annotations/import", content=body).status_code == 400
    for address in ("/api/v1/search?q=%ED%A0%BD", "/api/v1/assets/%F0%9F", "/api/search?q=%ED%A0%BD"):
        assert "not valid UTF-8" in http.get(address).json()["detail"]

    assert answer(http.get("/api/v1/annotations")) == []


def test_half_an_emoji_in_an_argument_is_refused(shop, run):
    done = run("annotate", ORDERS, "--note", "cut \udcf0\udc9f", "--data-dir", shop.data_dir)

    assert done.returncode == 2 and "not valid UTF-8" in done.stderr


def test_state_that_holds_half_an_emoji_still_opens(estate, workspace):
    stock(estate)
    workspace.scan(warehouse=False)
    with served(workspace) as http:
        note = json.dumps({"assets": [ORDERS], "note": "😀 HALF"})
        answer(http.post("/api/v1/annotations", content=note, headers=HEADERS))
    [state] = workspace.data_dir.glob("workspaces/*/user.sqlite")
    with closing(sqlite3.connect(state)) as database, database:
        database.execute(r"UPDATE entries SET body = replace(body, 'HALF', '\ud83d')")
    saved = {"format": 1, "workspaces": {"primary": {"exclude": ["tmp\ud83d"]}}}
    (workspace.data_dir / "service.json").write_text(json.dumps(saved))

    with served(workspace) as http:
        for rows in (answer(http.get("/api/v1/annotations")), query(http, "annotations")):
            assert [row["note"] for row in rows] == ["😀 \ufffd"]
        assert answer(http.get("/api/v1/settings"))["exclude"] == ["tmp\ufffd"]
