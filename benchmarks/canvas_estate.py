"""An estate of any size and one shape: teams of 100 assets, with narrow tables and a short history."""

from pathlib import Path

from benchmarks.scanning import checked_scan, credentials_of
from lakegraph.settings import Settings
from lakegraph.simulator import Estate, Simulator
from lakegraph.simulator.estate import DEFAULT_SKU

_ASSETS_OF_A_TEAM = 100
_TEAMS_OF_A_CATALOG = 20
_CHAINS, _VIEWS = 30, 7
_WAREHOUSE = "b1a0c2d3e4f50617"


def schema_of(team: int) -> str:
    return f"domain_{team // _TEAMS_OF_A_CATALOG:02}.team_{team:03}"


def teams_of(assets: int) -> int:
    return assets // _ASSETS_OF_A_TEAM


def scan_teams(assets: int, data_dir: Path) -> None:
    estate = Estate()
    estate.warehouse(_WAREHOUSE, "Reporting")
    estate.price(DEFAULT_SKU, "0.70")
    for team in range(teams_of(assets)):
        _add_team(estate, team)
    with Simulator(estate, page_size=500) as simulator:
        checked_scan(credentials_of(simulator), Settings(data_dir=data_dir, shallow=True))


def _add_team(estate: Estate, team: int) -> None:
    """A schema, 90 tables in chains of three, 7 views, a job and a dashboard."""
    schema, job = schema_of(team), 1000 + team
    estate.job(job, f"Load team {team}", [{"task_key": "load"}])
    estate.job_run(job)
    estate.usage(1 + team % 9, job_id=str(job))
    for chain in range(_CHAINS):
        raw, clean, mart = (f"{schema}.{layer}_{chain:02}" for layer in ("raw", "clean", "mart"))
        for table in (raw, clean, mart):
            estate.table(table)
        for source, target in ((raw, clean), (clean, mart)):
            estate.lineage(source, target, (1, 12, 80)[chain % 3], ("JOB", str(job)))
    views = [f"{schema}.report_{number}" for number in range(_VIEWS)]
    for number, view in enumerate(views):
        # One view of each team also draws on another team.
        sources = [
            f"{schema}.mart_{number:02}",
            *([f"{schema_of(team // 2)}.mart_29"] if number == 0 else []),
        ]
        estate.view(view, sources)
    estate.dashboard(f"{team:032x}", f"Team {team}", [f"SELECT * FROM {view}" for view in views[:2]])
