"""The header of a query file, as people paste and mistype it."""

from pathlib import Path

import pytest

from lakegraph.model.errors import BadInput
from lakegraph.sparql.header import read_header


def test_a_header_copied_from_a_web_page_is_read():
    text = "#+ parameters:\n#+   kind: {type: string}\nASK {}".replace(" ", "\N{NO-BREAK SPACE}")

    assert read_header(text, Path("q.rq")).parameters["kind"].type == "string"


def test_a_slip_is_placed_by_the_line_of_the_file():
    with pytest.raises(BadInput, match="not valid YAML at line 4: mapping values"):
        read_header("# Ours.\n\n#+ summary: Fine\n#+ description: one: two\nASK {}", Path("q.rq"))
