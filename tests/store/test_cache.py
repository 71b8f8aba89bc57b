"""A cache's entry is made once, and appears whole or not at all."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lakegraph.store.cache import SnapshotCache, cached_file
from lakegraph.store.snapshot import Snapshot


def is_sound(entry):
    return (entry.directory / "whole").exists()


def fill(draft):
    (draft.directory / "whole").touch()


def test_a_file_is_written_once_however_many_ask(tmp_path):
    written = []

    def write(draft):
        written.append(draft.write_text("index"))

    with ThreadPoolExecutor(4) as threads:
        texts = list(threads.map(lambda _: cached_file(tmp_path / "a.txt", write).read_text(), range(8)))

    assert (texts, len(written)) == (["index"] * 8, 1)


def test_a_graph_that_fails_leaves_nothing_and_evicts_nothing(tmp_path):
    cache = SnapshotCache(tmp_path, always_kept=1, most_kept=1)
    cache.get(Snapshot(tmp_path / "a"), is_sound, fill)

    with pytest.raises(ZeroDivisionError):
        cache.get(Snapshot(tmp_path / "b"), is_sound, lambda draft: (fill(draft), 1 / 0))

    assert [path.name for path in tmp_path.glob("*/")] == ["a"]


def test_a_damaged_graph_is_replaced_and_costs_no_other_its_place(tmp_path):
    cache = SnapshotCache(tmp_path, always_kept=2, most_kept=2)
    cache.get(Snapshot(tmp_path / "a"), is_sound, fill)
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "half").touch()

    cache.get(Snapshot(tmp_path / "b"), is_sound, fill)

    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*")) == [
        "a/whole",
        "b/whole",
    ]
