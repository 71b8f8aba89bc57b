"""What keeps the source easy to find one's way in, beside the import contracts in pyproject.toml."""

import re
from collections import Counter
from pathlib import Path

import grimp
import networkx as nx

ROOT = Path(__file__).parent.parent


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("lakegraph", cache_dir=None)
    imports = nx.DiGraph({name: graph.find_modules_directly_imported_by(name) for name in graph.modules})

    assert imports.has_edge("lakegraph.rules.judged", "lakegraph.rules.judgement")  # Inside a function.
    assert next(nx.simple_cycles(imports), None) is None


def test_no_files_of_the_web_app_import_each_other_in_a_circle():
    """ESLint's rule for this and the bundler's check both pass over imports of types."""
    source = (ROOT / "web" / "src").resolve()
    imports = nx.DiGraph(
        (path.with_suffix(""), (path.parent / target).resolve())
        for path in source.rglob("*.ts*")
        for target in re.findall(r'(?:from |import\()"(\.[^"]+)"', path.read_text(encoding="utf-8"))
    )

    assert imports.has_edge(source / "pages/asset/About", source / "pages/asset/useAsset")
    assert next(nx.simple_cycles(imports), None) is None


def test_no_two_classes_have_one_name():
    """The simulator and the predecessors use the words of the products that they stand for."""
    source = ROOT / "src" / "lakegraph"
    names = Counter(
        name
        for path in source.rglob("*.py")
        if path.relative_to(source).parts[0] not in ("simulator", "predecessors")
        for name in re.findall(r"^class (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    )

    assert names["Source"] == 1
    assert [name for name, times in names.items() if times > 1] == []
