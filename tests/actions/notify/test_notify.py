"""Digests, sent to listeners on loopback."""

import json
import logging
import shutil

import httpx
import pytest
from apprise.plugins.slack import NotifySlack

from lakegraph.actions.notify import delivery
from lakegraph.actions.notify.digest import Digest, as_text
from lakegraph.actions.notify.news import News, news_of_notice
from lakegraph.actions.notify.outbox import Outbox
from lakegraph.actions.retire.notices import Notice
from lakegraph.model.errors import BadInput
from lakegraph.rules.policy import Subscription
from lakegraph.rules.policy_file import read_policy
from lakegraph.server.state.notifying import notify, tell_of_failure
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.store.user_state import UserState
from lakegraph.store.workspaces import WorkspaceStore, choose_workspace
from tests.support.listeners import mail_server, webhook
from tests.support.scanning import Workspace
from tests.support.serving import eventually, running

SECRET = "s3cr3tpath"
ALL = 'format = 1\n[[notify]]\nurl_env = "HOOK"\n'
HOSTILE = "<!channel> <@U1> <at>ann</at> @everyone [pay](http://127.0.0.1/)\nBreaking changes"


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setattr(delivery, "_PAUSES", (0, 0, 0))
    with webhook() as server:
        monkeypatch.setenv("HOOK", f"json://{server.host}/{SECRET}")
        yield server


def stock(estate):
    estate.table("c.s.orders", owner="ann@example.com")
    estate.view("c.s.report", ["c.s.orders"], owner="bob@example.com")


@pytest.fixture(scope="module")
def two_scans(tmp_path_factory):
    estate, data_dir = Estate(), tmp_path_factory.mktemp("notify")
    stock(estate)
    tagged = {"column_tags": {"email": {"pii": ""}}, "owner": "cy@example.com"}
    estate.table("c.s.people", ["id bigint", "email string"], **tagged)
    spare = estate.table("c.s.spare", owner="di@example.com")
    spare["columns"][0]["mask"] = {"function_name": "c.s.hide"}
    estate.steady_lineage()
    estate.grant("interns", "USE_CATALOG", "c")
    estate.grant("interns", "USE_SCHEMA", "c.s")
    with Simulator(estate) as simulator:
        workspace = Workspace(simulator, data_dir)
        workspace.scan()
        estate.drop("c.s.orders")
        del spare["columns"][0]["mask"]
        estate.grant("interns", "SELECT", "c.s.people")
        workspace.scan()
    return data_dir


@pytest.fixture
def home(two_scans, tmp_path):
    return shutil.copytree(two_scans, tmp_path / "home")


def tell(home, policy=ALL, **options):
    (home / "lakegraph.toml").write_text(policy)
    return notify(Settings(data_dir=home), choose_workspace(home, None), **options)


def test_a_dry_run_prints_the_digest_which_is_then_sent_once(home, hook, run):
    (home / "lakegraph.toml").write_text(ALL)
    printed = run("notify", "--dry-run", "--data-dir", home).stdout
    assert hook.received == []

    tell(home)

    [message] = hook.received
    assert message["message"] in printed
    assert "Breaking changes\n- c.s.orders was removed: breaks." in message["message"]
    assert "interns can now read c.s.people, with the sensitive email." in message["message"]
    assert "c.s.spare.id lost its mask." in message["message"]
    assert "New violations\n- c.s.report" in message["message"]
    assert tell(home) == []


def test_a_waived_violation_is_no_news(home):
    [message] = tell(home, dry_run=True)
    rule = message.body.partition("New violations\n- c.s.report, ")[2].partition(":")[0]
    waiver = f'[[waivers]]\nrule = "{rule}"\nasset = "c.s.report"\nreason = "Known."\nexpires = 2999-01-01\n'

    assert f"c.s.report, {rule}" not in tell(home, ALL + waiver, dry_run=True)[0].body


def test_the_gate_fails_on_the_break(two_scans, run):
    result = run("diff", "--fail-on", "breaking", "--format", "json", "--data-dir", two_scans)

    assert (result.returncode, json.loads(result.stdout)["removed"][0]["fqn"]) == (1, "c.s.orders")
    assert "something needed c.s.orders" in result.stderr


def test_metrics_count_findings_and_breaking_changes(home, run):
    found = json.loads(run("validate", "--format", "json", "--data-dir", home).stdout)["findings"]
    violations = sum(finding["severity"] == "violation" for finding in found)
    with running(Service(Settings(data_dir=home))) as url:
        eventually(lambda: "lakegraph_breaking_changes" in httpx.get(f"{url}/metrics").text, 30)
        text = httpx.get(f"{url}/metrics").text

    assert 'lakegraph_breaking_changes{verdict="breaks"} 1.0' in text
    assert 'lakegraph_breaking_changes{verdict="unknown"} 0.0' in text
    assert f'lakegraph_findings{{severity="violation"}} {violations}.0' in text


def test_the_route_shows_the_digest_and_sends_nothing(home, hook):
    (home / "lakegraph.toml").write_text(ALL)
    with running(Service(Settings(data_dir=home))) as url:
        reply = httpx.get(f"{url}/api/v1/notifications", timeout=60)

    [message] = reply.json()
    assert (message["to"], message["sent"], hook.received) == ("HOOK", False, [])
    assert "c.s.orders was removed" in message["body"]
    assert SECRET not in reply.text


def test_a_first_scan_that_fails_is_told_unless_notifying_is_off(tmp_path, hook):
    (tmp_path / "lakegraph.toml").write_text(ALL)

    tell_of_failure(Settings(data_dir=tmp_path, notify=False), "Not this.")
    tell_of_failure(Settings(data_dir=tmp_path), "No token.")

    assert [message["message"].endswith("No token.") for message in hook.received] == [True]


def test_owners_hear_of_their_own_assets_and_of_what_breaks_them(home):
    entries = (
        f'[[notify]]\nurl_env = "{n}"\nowners = ["{n}@example.com"]\n' for n in ("ANN", "BOB", "CY", "ED")
    )

    told = {each.to: each.body for each in tell(home, "format = 1\n" + "".join(entries), dry_run=True)}

    assert {to: ("was removed" in body, "can now read" in body) for to, body in told.items()} == {
        "ANN": (True, False),
        "BOB": (True, False),
        "CY": (False, True),
    }


def test_a_refused_digest_is_retried_then_kept_and_the_address_shows_nowhere(home, hook, caplog):
    caplog.set_level(logging.DEBUG)
    hook.refusals = 5

    [refused], [sent] = tell(home), tell(home)

    assert (refused.sent, sent.sent) == (False, True)
    assert [message["message"] for message in hook.received] == [refused.body]
    assert SECRET not in f"{refused} {caplog.text}"
    assert not [path for path in home.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_an_unset_or_unknown_address_is_named_by_its_variable(monkeypatch):
    monkeypatch.setenv("ODD", f"no-such-scheme://127.0.0.1/{SECRET}")

    assert delivery.deliver("NOT_SET_HERE", "t", "b").startswith("NOT_SET_HERE is not set.")
    assert delivery.deliver("ODD", "t", "b").startswith("ODD holds no address")


def test_names_stay_text_in_mail(monkeypatch):
    with mail_server() as server:
        monkeypatch.setenv(
            "MAIL", f"mailto://{server.host}?from=a@example.com&to=b@example.com&smtp=127.0.0.1"
        )
        assert delivery.deliver("MAIL", "Title", as_text("<b>x</b> of ann@example.com")) is None

    [mail] = server.received
    assert (mail["Subject"], mail["To"], mail.get_content_type()) == ("Title", "b@example.com", "text/plain")
    assert mail.get_content().replace("\u200b", "").strip() == "<b>x</b> of ann@example.com"


def test_names_mention_nobody_in_slack(hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{hook.host}")
    monkeypatch.setenv("SLACK", "slack://T1/B2/C3")

    assert delivery.deliver("SLACK", "Title", as_text(HOSTILE)) is None

    text = hook.received[0]["attachments"][0]["text"]
    assert "channel" in text
    assert [mark for mark in ("<", "@everyone", "@U1", "](", "\n") if mark in text] == []


def test_a_name_is_no_mention_for_teams_and_a_login_stays_whole():
    assert "<at>" not in as_text(HOSTILE)
    assert as_text("ann@example.com") == "ann@example.com"


def test_a_long_section_is_cut_and_says_so():
    digest = Digest()
    digest.add([News("breaking", f"t{n}") for n in range(13)], "000001")

    assert digest.body("w").endswith("- t9\n- and 3 more\n\nIn full: lakegraph diff 000001")


def test_a_retirement_notice_reaches_its_owner_once(tmp_path, hook):
    state = UserState(WorkspaceStore(tmp_path))
    notices = [Notice(o, "q1", o, "", "", [f"c.s.of_{o}"], "", "They go.\nObject") for o in ("ann", "bob")]
    for _ in range(2):
        outbox = Outbox(state, [Subscription("HOOK", frozenset(["retirement"]), frozenset(["ann"]))], "w")
        outbox.add([news_of_notice(notice) for notice in notices])
        outbox.send()

    [message] = hook.received
    assert "Retirement\n- Plan q1: They go. Object. The tables: c.s.of_ann.\n\n" in message["message"]


def test_no_notice_is_cut_or_crowded_out():
    names, digest = [f"c.s.table_{n}" for n in range(200)], Digest()
    digest.add(
        [news_of_notice(Notice(f"{n}", f"q{n}", "ann", "", "", names, "", "A\nB")) for n in range(12)], None
    )

    assert digest.body("w").count(", ".join(names)) == 12


def test_announcing_sends_the_notice_at_once_and_names_the_owners_whom_nobody_tells(home, hook, run):
    (home / "lakegraph.toml").write_text(f'{ALL}owners = ["di@example.com"]\nevents = ["retirement"]\n')
    with running(Service(Settings(data_dir=home))) as url, httpx.Client(base_url=url, timeout=60) as http:
        http.post("/api/v1/retirements", json={"name": "q1", "tables": ["c.s.spare", "c.s.people"]})
        notes = http.post("/api/v1/retirements/q1/announce").json()["notes"]

    [message] = hook.received
    assert "owned by di@example.com" in message["message"] and "The tables: c.s.spare." in message["message"]
    assert notes[-2:] == [
        "The digest for HOOK was sent.",
        "No [[notify]] address takes the notice for cy@example.com. Send it yourself.",
    ]


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        (f'url = "json://127.0.0.1/{SECRET}"', "environment variable"),
        (f'url_env = "json://127.0.0.1/{SECRET}"', "environment variable"),
        (f'url_env = "A"\nevents = ["{SECRET}"]', "line 4: The events are breaking"),
        ('url_env = "A"\nowners = []', "line 4: owners must list names"),
        ('url_env = "A"\nowner = "ann"', "no key `owner`"),
    ],
)
def test_a_wrong_entry_is_refused_without_being_quoted(tmp_path, entry, problem):
    (path := tmp_path / "lakegraph.toml").write_text(f"format = 1\n[[notify]]\n{entry}\n")

    with pytest.raises(BadInput, match=problem) as refusal:
        read_policy(path)
    assert SECRET not in str(refusal.value)


@pytest.mark.scenario
def test_the_command_tells_of_changes_and_failures_and_is_not_failed_by_a_delivery(
    estate, workspace, hook, run
):
    def scan(**more):
        return run("scan", env={**workspace.environment(), "LAKEGRAPH_CONFIG": str(policy), **more})

    (policy := workspace.data_dir.parent / f"{workspace.data_dir.name}.toml").write_text(ALL)
    stock(estate)
    assert (scan().returncode, scan().returncode, hook.received) == (0, 0, [])

    estate.drop("c.s.orders")
    unsent = scan(HOOK="")
    assert (unsent.returncode, "HOOK is not set" in unsent.stderr) == (0, True)

    assert scan(DATABRICKS_TOKEN="wrong-token").returncode == 3
    [message] = hook.received
    assert message["title"].startswith("lakegraph: failed scans, breaking changes")
    assert "wrong-token" not in json.dumps(message)

    policy.write_text(f"{ALL}[thresholds")
    assert scan().returncode == 2
    assert policy.name in hook.received[1]["message"]


@pytest.mark.scenario
def test_the_server_tells_of_lost_coverage_and_of_failures(estate, workspace, hook):
    stock(estate)
    workspace.scan()
    (workspace.data_dir / "lakegraph.toml").write_text(ALL)
    for count, token in enumerate((workspace.simulator.token, "wrong-token"), 1):
        # Without a warehouse, the system tables go unread.
        credentials = {"host": workspace.simulator.host, "token": token}
        service = Service(Settings(data_dir=workspace.data_dir), credentials=credentials)
        service.scan("test")
        eventually(lambda count=count: len(hook.received) == count, 40)
        service.close()

    assert "lost coverage" in hook.received[0]["title"]
    assert "failed scans" in hook.received[1]["title"]


@pytest.mark.scenario
def test_a_mass_of_vanished_tables_is_lost_coverage_and_no_break(estate, workspace, hook, run):
    for name in ("small.s.t", *(f"big.s.t{n}" for n in range(6))):
        estate.table(name)
    workspace.scan()
    (workspace.data_dir / "lakegraph.toml").write_text(ALL)
    estate.hide("big")

    run("scan", env=workspace.environment())

    [message] = hook.received
    assert (message["title"], "tables 6" in message["message"]) == ("lakegraph: lost coverage", True)
