"""How far the entities of an XML file would swell it. The parser expands them with no limit."""

import re

_REFERENCE = re.compile(r"&([^&;#<]++);")
_DECLARATION = re.compile(r"!ENTITY[\s%]*+(\S*+)[^<]*+")
_PREDEFINED = dict.fromkeys(("lt", "gt", "amp", "apos", "quot"), 1)
# Namespaces written as entities make a file a few times longer.
_MOST_TIMES_LONGER = 20
_ALWAYS_ALLOWED = 1_000_000


def swells_too_far(text: str) -> bool:
    allowed = _ALWAYS_ALLOWED + _MOST_TIMES_LONGER * len(text)
    sizes, largest, declared = dict(_PREDEFINED), 0, 0

    def added_to(part: str) -> int:
        # A name that the parser may read otherwise than we do counts as the largest entity.
        return sum(sizes.get(reference[1], largest) for reference in _REFERENCE.finditer(part))

    for declaration in _DECLARATION.finditer(text):
        size = len(declaration[0]) + added_to(declaration[0])
        sizes[declaration[1]] = max(size, sizes.get(declaration[1], 0))
        largest, declared = max(largest, size), declared + size
        if declared > allowed:
            return True
    return bool(declared) and added_to(text) > allowed
