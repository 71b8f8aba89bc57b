"""What a scan reads: what it was asked for now, within what the workspace remembers."""

from dataclasses import dataclass
from typing import Literal

from lakegraph.model.errors import BadInput
from lakegraph.scan.exclusions import after_asking
from lakegraph.store.records import Key
from lakegraph.store.scope import Scope, matches
from lakegraph.store.workspaces import WorkspaceStore


@dataclass(frozen=True)
class ScopeOptions:
    """How a scan's scope is to be taken."""

    # With `history` none was given, and the scan reads what people have asked for so far.
    scope_from: Literal["request", "settings", "history"] = "request"
    # Neither its scope nor its exclusions are remembered.
    is_one_off: bool = False
    # The exclusions in the server's settings. Only a server's scan knows them.
    configured_exclusions: tuple[str, ...] = ()
    accepts_loss: bool = False


@dataclass(frozen=True)
class ResolvedScope:
    scope: Scope
    # The scopes that people have asked for, this one included.
    asked: tuple[Key, ...]
    # The workspace's exclusions, each with whether only the server's settings give it.
    exclusions: dict[str, bool]


def resolve_scope(store: WorkspaceStore, scope: Scope, scope_options: ScopeOptions) -> ResolvedScope:
    last = store.latest_manifest()
    so_far, own = last.standing_scopes if last else (), scope.requests[0].exclude
    standing = after_asking(
        store, () if scope_options.is_one_off else own, scope_options.configured_exclusions
    )
    keys = [request.scope for request in scope.requests]
    if scope_options.scope_from == "history":
        keys = list(so_far) or keys
    barred = {key: p for key in keys for p in standing if matches(p, key)}
    if barred and (scope_options.scope_from == "request" or len(barred) == len(keys)):
        key, pattern = min(barred.items())
        lifting = f"Name another scope, or run `lakegraph exclusions lift '{pattern}'`."
        raise BadInput(
            f"The pattern {pattern} excludes all of {'.'.join(key)}. "
            + ("Drop one of them." if pattern in own else lifting)
        )
    keys = [key for key in keys if key not in barred]
    asked = (
        so_far if scope_options.is_one_off else tuple(r.scope for r in Scope.of([*so_far, *keys]).requests)
    )
    return ResolvedScope(Scope.of(keys, own).excluding(standing), asked, standing)
