"""A package that cannot be used is reported as coverage, and never stops lakegraph."""

import sys
from importlib import invalidate_caches
from importlib.metadata import distributions

import pytest

from lakegraph.model.plugins import Plugin
from lakegraph.model.vocab import LG
from lakegraph.sources.failure import Failure
from lakegraph.sources.registry import load_sources

SOUND = "from lakegraph.sources.source import Source\nS = Source({!r}, list, list{})"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Returns the entry points of all that has been installed so far."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(package, name, code, terms=None):
        for folder in (module := tmp_path / package, info := tmp_path / f"{package}-1.dist-info"):
            folder.mkdir(exist_ok=True)
        (module / "__init__.py").write_text(code)
        if terms:
            (module / "terms.ttl").write_text(terms)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[lakegraph.sources]\n{name} = {package}:S\n")
        invalidate_caches()
        entries = (entry for each in distributions(path=[str(tmp_path)]) for entry in each.entry_points)
        return [Plugin(entry) for entry in sorted(entries, key=str)]

    yield install
    for package in ("acme", "zenith"):
        sys.modules.pop(package, None)


def failure_of(source):
    assert source.sees == (LG.UnseenDefinition,)
    with pytest.raises(Failure) as caught:
        source.fetch(None)
    assert caught.value.state == "failed"
    return caught.value


@pytest.mark.parametrize(
    ("code", "terms", "reason"),
    [
        (
            "import acme_client",
            None,
            "importing it raised ModuleNotFoundError for acme_client at __init__.py:1",
        ),
        ("\nraise SystemExit('token abc')", None, "importing it raised SystemExit at __init__.py:2"),
        ("S = 3", None, "its entry point is no lakegraph.Source"),
        (SOUND.format("other", ""), None, "its entry point is named reports, and its Source other"),
        (SOUND.format("reports", ", 'Report'"), None, "its kind Report is not defined"),
        (
            SOUND.format("reports", ", sees=('reads',)"),
            None,
            "what it sees is no tuple of subclasses of lg:Use",
        ),
        (SOUND.format("reports", ""), "lg:Report a", "its terms.ttl cannot be read"),
    ],
)
def test_a_broken_package_has_a_stand_in_that_says_why(install, code, terms, reason):
    install("zenith", "sheets", SOUND.format("sheets", ""))
    plugins = install("acme", "reports", code, terms)

    broken, sound = load_sources(plugins)

    assert (broken.name, sound.name, sound.fetch) == ("reports", "sheets", list)
    assert failure_of(broken).reason.startswith(reason)
    assert failure_of(broken).grant == "Repair or uninstall the package acme, and scan again."
    assert plugins[0].terms is None


def test_neither_of_two_sources_of_one_name_is_used(install):
    install("acme", "reports", SOUND.format("reports", ""))

    [source] = load_sources(install("zenith", "reports", SOUND.format("reports", "")))

    assert failure_of(source).grant == "Keep only one of acme and zenith."


@pytest.mark.parametrize(("name", "stand_in"), [("tables", "acme_tables"), ("My-BI", "acme_my_bi")])
def test_a_name_that_is_taken_or_unfit_is_refused_under_another(install, name, stand_in):
    [source] = load_sources(install("acme", name, SOUND.format(name, "")))

    assert source.name == stand_in
    assert failure_of(source).reason.startswith("its name in lakegraph.sources is taken")


def test_the_fingerprint_follows_the_code_and_the_terms(install):
    versions = [("S = 1", "# a"), ("S = 1", "# a"), ("S = 2", "# a"), ("S = 2", "# b")]

    first, same, recoded, reworded = (install("acme", "reports", *each)[0].fingerprint() for each in versions)

    assert first == same
    assert len({first, recoded, reworded}) == 3
