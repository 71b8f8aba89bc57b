"""What else changes at the same time as the asset that `impact` is asked about."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Together:
    """All by IRI."""

    # These go too, so they cannot break.
    going: Collection[str] = frozenset()
    # Each view with a new definition, and each of its columns, with all that it needs from then on.
    redefined: Mapping[str, Collection[str]] = field(default_factory=dict)

    def still_needs(self, dependant: str, needed: str) -> bool:
        return dependant not in self.redefined or needed in self.redefined[dependant]


ALONE = Together()
