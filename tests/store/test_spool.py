import gc
import resource
import subprocess
import sys
from operator import itemgetter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegraph.store.spool import Spool, SpooledMapping

names = st.text("aB \0'é\U0001f600\uff21", max_size=2) | st.sampled_from(["1", "01", "1.0"])
rows = st.lists(st.tuples(names, st.integers(-3, 3), st.integers()))


@given(rows)
def test_it_sorts_and_looks_up_as_a_list_would(values):
    spool, expected = Spool(values, itemgetter(0, 1)), sorted(values, key=itemgetter(0, 1))
    assert (list(spool), list(spool), len(spool)) == (expected, expected, len(values))
    for name in {"absent", *(value[0] for value in values)}:
        assert spool.under(name) == [value for value in expected if value[0] == name]
    assert list(Spool(values)) == values


@given(rows)
def test_the_mapping_is_a_dict_sorted_by_name(values):
    mapping, expected = SpooledMapping(values, itemgetter(0)), {value[0]: value for value in values}
    assert (list(mapping.items()), len(mapping)) == (sorted(expected.items()), len(expected))
    assert "absent" not in mapping


def large():
    return Spool("x" * 1000 for _ in range(10_000))


@pytest.mark.skipif(sys.platform != "linux", reason="It counts open files in /proc.")
def test_its_file_goes_with_it_but_not_before_its_last_reader():
    def open_files():
        gc.collect()
        links = (path.readlink() for path in list(Path("/proc/self/fd").iterdir()) if path.is_symlink())
        return sum("etilqs" in link.name for link in links)

    before, values = open_files(), iter(large())
    assert open_files() > before
    assert sum(1 for _ in values) == 10_000
    assert open_files() == before


def test_a_full_disk_is_explained():
    program = "from lakegraph.store.spool import Spool; Spool('x' * 1000 for _ in range(10_000))"
    ran = subprocess.run(
        [sys.executable, "-B", "-c", program],  # Bytecode would be cut short too, and break later imports.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
    )
    assert "BadInput: Cannot write a temporary file" in ran.stderr and "set TMPDIR" in ran.stderr
