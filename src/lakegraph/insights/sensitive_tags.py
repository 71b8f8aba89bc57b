"""What tags say of sensitivity. It agrees with queries/derive/76-sensitive-tags.rq."""

import re
from functools import lru_cache

from lakegraph.insights.inventory import Tag

_KEY = re.compile(
    r"(^|[^a-z])(pii|phi|pci|sensitive|sensitivity|confidential|classification)($|[^a-z])|^class($|[.])"
)
_NEGATED = re.compile(r"(no|non|not)[^a-z]")
_VALUES = ("pii", "phi", "pci", "sensitive", "confidential", "restricted")
_DENIALS = ("false", "no", "none", "public")


@lru_cache(maxsize=4096)
def verdict(tag: Tag) -> bool | None:
    """True for sensitive, False for not sensitive, None if the tag does not say."""
    key, value = tag.key.lower(), tag.value.lower()
    if not _KEY.search(key) and value not in _VALUES:
        return None
    if _NEGATED.match(key):
        # `no_pii = false` is too roundabout to act on.
        return None if value in _DENIALS else False
    return value not in _DENIALS


def spelt(tag: Tag) -> str:
    return f"{tag.key} = {tag.value}" if tag.value else tag.key
