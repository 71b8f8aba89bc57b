import re

import pytest

from lakegraph.server.state.options import Options
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from tests.support.served_shop import ORDERS, answer, served, service_for, stock
from tests.support.serving import client_of

TOKENS = {role: f"the-secret-of-the-{role}" for role in ("viewer", "editor", "admin")}
WITH_TOKENS = {f"{role}_token": token for role, token in TOKENS.items()}
RANKS = ["anyone", *TOKENS]

# Worked from docs/reference/access.md, and not from what the routes say of themselves.
FOR_ANYONE = {"GET /healthz", "GET /readyz", "POST /api/v1/session", "DELETE /api/v1/session"}
READ_BY_ADMINS = {"/api/v1/settings/choices", "/api/v1/notifications"}
FOR_EDITORS = re.compile(
    r"/api(/v1)?/(annotations|decisions|domains|waivers|scorecard/(notes|dimensions)|drafts$|drafts/\{id\}"
    r"|views|holds|imports|lineage|retirements(?!/.*/script)|environment/\{\w+\}/overrides)"
)


def least_role(method, path):
    if f"{method} {path}" in FOR_ANYONE:
        return "anyone"
    if (method == "GET" and path not in READ_BY_ADMINS) or path in ("/sparql", "/api/v1/check"):
        return "viewer"
    if f"{method} {path}" == "PUT /api/v1/scans/{scan}/pin":
        return "editor"
    return "editor" if FOR_EDITORS.match(path) else "admin"


def bearer(role):
    return {"Authorization": f"Bearer {TOKENS[role]}"} if role in TOKENS else {}


def test_every_route_with_every_role(tmp_path):
    with client_of(Service(Settings(data_dir=tmp_path), Options(**WITH_TOKENS))) as http:
        paths = answer(http.get("/openapi.json", headers=bearer("viewer")))["paths"]
        wrong, seen = [], ""
        for path, methods in paths.items():
            for method in map(str.upper, methods):
                for role in RANKS:
                    reply = http.request(method, re.sub(r"\{.*?\}", "x", path), headers=bearer(role))
                    is_allowed = RANKS.index(role) >= RANKS.index(least_role(method, path))
                    expected = None if is_allowed else 401 if role == "anyone" else 403
                    if (reply.status_code if reply.status_code in (401, 403, 500) else None) != expected:
                        wrong.append((method, path, role, reply.status_code))
                    seen += reply.text + str(reply.headers)

    assert len(paths) > 70 and wrong == []
    assert "the-secret" not in seen


def test_a_browser_logs_in_with_a_cookie_that_holds_no_token(estate, workspace):
    stock(estate)
    workspace.scan(shallow=True)
    note = {"assets": [ORDERS], "note": "x"}
    with served(workspace, **WITH_TOKENS) as http:
        assert http.post("/api/v1/session", json={"token": "guess"}).status_code == 401
        cookie = http.post("/api/v1/session", json={"token": TOKENS["editor"]}).headers["set-cookie"]
        assert "secret" not in cookie and "HttpOnly" in cookie and "SameSite=strict" in cookie

        assert answer(http.post("/api/v1/annotations", json=note))[0]["author"] == "editor token"
        elsewhere = http.post("/api/v1/annotations", json=note, headers={"Origin": "http://localhost:1"})
        assert elsewhere.status_code == 403

        promoted = cookie.split(";")[0].replace("editor", "admin")
        answer(http.delete("/api/v1/session"))
        assert http.get("/api/v1/status").status_code == 401
        assert http.get("/api/v1/status", headers={"Cookie": promoted}).status_code == 401


def test_a_cookie_stays_dead_after_logging_out_and_others_live_on(workspace):
    def status(http, cookie):
        return http.get("/api/v1/settings", headers={"Cookie": cookie}).status_code

    with served(workspace, **WITH_TOKENS) as http:
        logins = [http.post("/api/v1/session", json={"token": TOKENS["admin"]}) for _ in range(2)]
        ended, other = (login.headers["set-cookie"].split(";")[0] for login in logins)
        answer(http.delete("/api/v1/session", headers={"Cookie": ended}))

        assert (status(http, ended), status(http, other)) == (401, 200)
    with served(workspace, **WITH_TOKENS) as restarted:
        assert (status(restarted, ended), status(restarted, other)) == (401, 200)


@pytest.mark.parametrize(
    ("options", "environment", "email", "role"),
    [
        ({"trusted_proxies": "127.0.0.0/8"}, {}, "Ada@example.com", "admin"),
        ({"trusted_proxies": "127.0.0.1"}, {}, "bo@example.com", "viewer"),
        ({"trusted_proxies": "127.0.0.1", "editors": "*"}, {}, "bo@example.com", "editor"),
        ({"trusted_proxies": "127.0.0.1"}, {}, "", None),
        ({"trusted_proxies": "192.0.2.1"}, {}, "ada@example.com", None),
        (WITH_TOKENS, {}, "ada@example.com", None),
        ({}, {"DATABRICKS_APP_NAME": "lakegraph", "DATABRICKS_APP_PORT": "8000"}, "ada@example.com", "admin"),
    ],
)
def test_a_forwarded_identity_counts_only_from_a_trusted_proxy(
    workspace, monkeypatch, options, environment, email, role
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with client_of(service_for(workspace, admins="ada@example.com", **options)) as http:
        reply = http.get(
            "/api/v1/status", headers={"X-Forwarded-Email": email, "X-Forwarded-For": "192.0.2.1"}
        )

    assert reply.json().get("caller") == (role and {"name": email, "role": role})


def test_a_large_request_is_refused_whether_or_not_it_says_its_size(workspace):
    with served(workspace, max_request_bytes=2_000) as http:
        headers = {"Content-Type": "application/json"}
        for content in (b" " * 2_001, iter([b" " * 1_000] * 3)):
            assert http.post("/api/v1/annotations", content=content, headers=headers).status_code == 413
        assert (
            'lakegraph_requests_total{method="POST",route="other",status="413"} 1.0'
            in http.get("/metrics").text
        )


def test_a_short_token_is_refused_without_being_shown(run):
    result = run("serve", "--port", "0", env={"LAKEGRAPH_ADMIN_TOKEN": "hunter2"})

    assert result.returncode == 2 and "16 characters" in result.stderr and "hunter2" not in result.stderr
