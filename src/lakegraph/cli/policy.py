"""The policy file, for the commands that show findings, scores or verdicts on use."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegraph.cli.common import settings_from
from lakegraph.cli.output import note

if TYPE_CHECKING:
    from lakegraph.api.graph import Graph
    from lakegraph.rules.policy import Policy
    from lakegraph.settings import Settings
    from lakegraph.store.snapshot import Snapshot

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        help="The policy file; else LAKEGRAPH_CONFIG, or lakegraph.toml here or in the data directory.",
        show_default=False,
    ),
]


def with_config(settings: "Settings", config: Path | None) -> "Settings":
    return settings.model_copy(update={"config": config}) if config else settings


def policy_from(settings: "Settings", config: Path | None = None) -> "Policy":
    """Says which file it is, if there is one."""
    from lakegraph.rules.policy_file import load_policy

    policy = load_policy(with_config(settings, config))
    if policy.path:
        note(f"Using the policy in {policy.path}.", "dim")
    return policy


def under_policy(snapshot: "Snapshot", settings: "Settings", config: Path | None = None) -> "Snapshot":
    """With the findings and scores of today's policy, and with what people said."""
    from lakegraph.curation.view import View

    return View.of(snapshot, policy_from(settings, config)).graph()


def graph_from(
    data_dir: Path | None, profile: str | None, scan: str | None = None, config: Path | None = None
) -> "Graph":
    from lakegraph.api.graph import Graph
    from lakegraph.api.local import DataDirectory

    settings = with_config(settings_from(data_dir, profile), config)
    policy_from(settings)
    return Graph(DataDirectory(settings, scan))
