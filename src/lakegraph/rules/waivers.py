"""Marking the findings that a policy puts up with."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from urllib.parse import unquote

from lakegraph.model.names import parse_name
from lakegraph.rules.policy import Policy, Waiver
from lakegraph.rules.report import Finding

_KIND_AND_ID = re.compile(r"urn:lakegraph:([^:]+):[^/]*/(.+)")


def waived(
    ids: Collection[str], findings: list[Finding], policy: Policy, warn: Callable[[str], None]
) -> list[Finding]:
    """`ids` are of one rule and its aliases. Of several waivers that hold, the longest-lasting is named."""
    waivers = sorted((w for w in policy.waivers if w.rule in ids), key=lambda waiver: waiver.expires)
    spellings = [_spellings(finding) for finding in findings] if waivers else []
    marked = list(findings)
    for waiver in waivers:
        matches = _pattern(waiver).fullmatch
        covered = [n for n, names in enumerate(spellings) if any(map(matches, names))]
        about = f"{waiver.where}: The waiver of {waiver.rule} for {waiver.asset}"
        if not policy.holds(waiver):
            warn(f"{about} expired on {waiver.expires}, and waives nothing. Renew or remove it.")
            continue
        if not covered:
            warn(f"{about} matches no finding. Remove it, or check the asset's name.")
        for n in covered:
            expires = waiver.expires.isoformat()
            marked[n] = replace(findings[n], waived=True, waiver_reason=waiver.reason, waiver_expires=expires)
    return marked


def has_expired_waiver(finding: Finding, ids: Collection[str], policy: Policy) -> bool:
    expired = (w for w in policy.waivers if w.rule in ids and not policy.holds(w))
    return any(_pattern(waiver).fullmatch(name) for waiver in expired for name in _spellings(finding))


@lru_cache(maxsize=1_000)
def _pattern(waiver: Waiver) -> re.Pattern[str]:
    """Only `*` is special, since names may hold brackets and question marks."""
    name = ".".join(parse_name(waiver.asset))
    *leading, last = map(re.escape, name.split("*") if waiver.is_pattern else [name])
    if not leading:
        return re.compile(last)
    # Atomic groups keep a pattern with many stars from backtracking for ever.
    return re.compile(leading[0] + "".join(f"(?>.*?{part})" for part in leading[1:]) + f".*{last}", re.DOTALL)


def _spellings(finding: Finding) -> list[str]:
    if finding.fqn:
        return [finding.fqn.lower()]
    names = [finding.focus]
    if minted := _KIND_AND_ID.fullmatch(finding.focus):
        names = [
            f"{minted[1]}:{unquote(minted[2])}",
            *([f"{minted[1]}:{finding.name}"] if finding.name else []),
        ]
    if finding.type and finding.name:
        names.append(f"{finding.type}:{finding.name}")
    return [name.lower() for name in names]
