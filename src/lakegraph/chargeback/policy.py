"""What the policy's `[cost]` says."""

from dataclasses import dataclass

from lakegraph.model.discounts import Discount

TAG_EVIDENCE = ("billing-tag", "resource-tag", "table-tag", "schema-tag", "catalog-tag")
EVIDENCE = (*TAG_EVIDENCE[:2], "statement-runner", *TAG_EVIDENCE[2:], "owner")


@dataclass(frozen=True)
class TeamPolicy:
    """Tag keys, owners and the names of compute are case-folded."""

    tags: tuple[str, ...] = ("team",)
    evidence: tuple[str, ...] = EVIDENCE
    # Each owner with its team.
    owners: tuple[tuple[str, str], ...] = ()
    # The warehouses and clusters whose own tags count last.
    shared: tuple[str, ...] = ()
    spreads_idle: bool = False


@dataclass(frozen=True)
class CostPolicy:
    teams: TeamPolicy = TeamPolicy()
    discounts: tuple[Discount, ...] = ()
    storage_per_tb_month: float | None = None
