"""Every limit in the code is in a row of the manual whose comment names its module, or is an inner bound."""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src" / "lakegraph"
NAMED_AS_ONE = re.compile(
    r"(^|_)(MOST|MAX|MAXIMUM|LIMIT|CAP|CLAMPS|LONGEST|LARGEST|DEEPEST|WIDEST|TIMEOUT)(_|$)"
)
BOUNDS = {"max_length", "le", "lt", "max"}
ARITHMETIC = (ast.Constant, ast.BinOp, ast.operator)
# These tune the inner workings: no input is refused for them, so the manual leaves them out.
INNER_BOUNDS = {
    "curation/overlay": [64],
    "exports/drawio": [320],
    "exports/layout": [20],
    "insights/column_sets": [32, 16],
    "insights/key_evidence": [8],
    "insights/key_names": [12],
    "insights/key_parents": [8],
    "insights/model/consultation": [4, 8],
    "insights/model/prompts": [4_096],
    "insights/model/table_tasks": [5, 40],
    "insights/model/task": [400],
    "insights/products": [60],
    "insights/redundancy": [4, 100],
    "insights/words": [48],
    "remote/store/loading": [200],
    "remote/store/portable": [1_000],
    "rules/compiler": [12],
    "rules/facts": [200, 1_000_000],
    "rules/paths": [8],
    "server/state/durable/backup": [60],
    "sources/databricks/billing/warehouse_work": [7],
    "sources/databricks/client/credentials": [6, 20],
    "sources/databricks/client/warehouse": [60],
    "sources/databricks/system/folding": [31],
    "sources/databricks/system/system_tables": [100],
}


def numbers_in(node):
    """Each number, with arithmetic worked out. Of a table its values, and of a range its end."""
    if isinstance(node, ast.Dict):
        return [number for value in node.values for number in numbers_in(value)]
    if isinstance(node, ast.Tuple):
        return numbers_in(node.elts[-1]) if node.elts else []
    if all(isinstance(part, ARITHMETIC) for part in ast.walk(node)):
        value = eval(ast.unparse(node))
        return [value] if type(value) in (int, float) else []
    return []


def limits_in(source):
    """Constants that are named as limits, bounds of fields, and numbers past which something is refused."""
    tree, constants, found = ast.parse(source), {}, []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            is_several = isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple)
            pairs = zip(target.elts, node.value.elts, strict=False) if is_several else [(target, node.value)]
            constants |= {name.id: numbers_in(v) for name, v in pairs if getattr(name, "id", "").isupper()}
    names = set(filter(NAMED_AS_ONE.search, constants))
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg in BOUNDS:
            found += numbers_in(node.value)
            names.add(getattr(node.value, "id", ""))
        if isinstance(node, ast.If) and any(isinstance(step, ast.Raise) for step in node.body):
            for test in ast.walk(node.test):
                if isinstance(test, ast.Compare) and isinstance(
                    test.ops[0], ast.Gt | ast.GtE | ast.Lt | ast.LtE
                ):
                    for side in (test.left, *test.comparators):
                        names.add(getattr(side, "id", ""))
                        # Small numbers tell shapes apart, such as the parts of a name.
                        found += [number for number in numbers_in(side) if number >= 10]
    found += [number for name in names for number in constants.get(name, ()) if not name.endswith("FORMAT")]
    return Counter(found)


def documented(page):
    numbers = defaultdict(Counter)
    for row, modules in re.findall(r"^(\|.*)<!-- (.*?) -->", page, re.MULTILINE):
        stated = re.findall(r"(?<![\w#-])(\d[\d,]*(?:\.\d+)?)( MiB)?", row)
        for module in modules.split():
            numbers[module].update(float(n.replace(",", "")) * (2**20 if unit else 1) for n, unit in stated)
    return numbers


def test_every_limit_is_documented_with_its_value():
    stated = documented("".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/**/*.md")))
    for module, numbers in INNER_BOUNDS.items():
        stated[module].update(numbers)
    modules = {path.relative_to(SOURCE).as_posix().removesuffix(".py"): path for path in SOURCE.rglob("*.py")}
    limits = {
        module: limits_in(path.read_text(encoding="utf-8"))
        for module, path in modules.items()
        if not module.startswith("simulator/")
    }

    missing = {
        module: list(left) for module, own in limits.items() if (left := own - stated.get(module, Counter()))
    }
    assert not missing, (
        f"Give each a row in docs/reference/limits.md that ends with <!-- its/module -->: {missing}"
    )
    assert set(stated) <= set(modules)


def test_a_new_limit_is_noticed_however_it_is_written():
    source = """
_MOST_PETS, _BATCH = 3 * 2**20, 99
_ROOM = 40
class Body:
    name: str = Field(max_length=50)
def check(pets):
    if len(pets) > _ROOM or len(pets[0]) >= 60:
        raise BadInput
"""
    stated = documented("| Pets | 3 MiB, 40 in a room, and names of 5 letters <!-- pets --> |")

    assert limits_in(source) == Counter([3 * 2**20, 40, 50, 60])
    assert limits_in(source) - stated["pets"] == Counter([50, 60])
