"""Finding and reading the policy file."""

import math
import re
import tomllib
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date
from hashlib import blake2b
from pathlib import Path
from typing import Any, NoReturn

from lakegraph.model.errors import BadInput
from lakegraph.model.names import did_you_mean
from lakegraph.model.storage_paths import normal_path
from lakegraph.rules.cost_policy import CostReader
from lakegraph.rules.policy import Policy, Subscription, Switch, Threshold, Waiver
from lakegraph.rules.user_files import query_files_in, rdf_files_in, read_bytes, read_text
from lakegraph.settings import Settings

FILE_NAME = "lakegraph.toml"
FORMAT = 1
_KEYS = (
    "format",
    "shapes",
    "queries",
    "rule_timeout",
    "thresholds",
    "rules",
    "waivers",
    "use",
    "notify",
    "cost",
)
_ASSET_EVENTS = ("breaking", "violations", "access", "spend", "retirement")
_EVENTS = (*_ASSET_EVENTS, "failed", "coverage")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_LOCATIONS = "only_through_databricks"
_LOCATION = re.compile(r"[a-z][a-z0-9]*:(//|/)[^/*\s][^*]*", re.IGNORECASE)
_WAIVER_KEYS = ("rule", "asset", "reason", "expires")
_POSITION = re.compile(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", re.DOTALL)
_SWITCHES = {True: True, False: False, "on": True, "off": False}

Key = str | int


def policy_path(settings: Settings) -> Path | None:
    """`settings.config`, else lakegraph.toml in the working or the data directory."""
    candidates = (Path(FILE_NAME).absolute(), settings.data_dir / FILE_NAME)
    return settings.config or next((path for path in candidates if path.exists() or path.is_symlink()), None)


def load_policy(settings: Settings) -> Policy:
    return read_policy(path.expanduser()) if (path := policy_path(settings)) else Policy()


def read_policy(path: Path) -> Policy:
    """Whether the rules and thresholds that it names exist is seen when its rulebook is opened."""
    return _PolicyReader(path, read_text(path, "a policy file")).policy()


def subscriptions_in(text: str) -> tuple[Subscription, ...]:
    """Those of the policy that a scan stored."""
    reader = _PolicyReader(Path("the stored policy"), text)
    return reader.subscriptions(reader.document())


class _PolicyReader:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._lines = self._text.split("\n")

    def policy(self) -> Policy:
        document = self.document()
        self._check_format(document)
        self._only(_KEYS, document)
        shapes = self._files(document, "shapes", rdf_files_in)
        contents = b"\0".join(read_bytes(file, "an RDF file") for file in shapes)
        if (timeout := self._number(document.get("rule_timeout", Policy.rule_timeout), "rule_timeout")) <= 0:
            self._refuse("rule_timeout must be more than 0 seconds.", "rule_timeout")
        waivers = self._entries(document, "waivers", "waiver")
        return Policy(
            path=self._path,
            text=self._text,
            thresholds=tuple(
                Threshold(name, self._number(value, "thresholds", name), self._where("thresholds", name))
                for name, value in self._table(document, "thresholds").items()
            ),
            switches=tuple(self._switch(*entry) for entry in self._table(document, "rules").items()),
            waivers=tuple(self._waiver(index, waiver) for index, waiver in enumerate(waivers)),
            shapes=shapes,
            shapes_digest=blake2b(contents, digest_size=8).hexdigest() if shapes else "",
            rule_timeout=timeout,
            queries=tuple(dict.fromkeys(self._files(document, "queries", query_files_in))),
            cost=CostReader(
                self._table(document, "cost"), self._path.absolute().parent, self._refuse
            ).policy(),
            only_through_databricks=self._locations(self._table(document, "use")),
            subscriptions=self.subscriptions(document),
        )

    def subscriptions(self, document: dict[str, Any]) -> tuple[Subscription, ...]:
        entries = self._entries(document, "notify", "entry")
        return tuple(self._subscription(index, entry) for index, entry in enumerate(entries))

    def document(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text)
        except RecursionError:
            raise BadInput(f"{self._path} is nested too deeply to be a policy file.") from None
        except ValueError as error:
            found = _POSITION.fullmatch(str(error))
            what, line = (found[1], found[2] or len(self._text.rstrip().split("\n"))) if found else (error, 1)
            if "\N{NO-BREAK SPACE}" in "".join(self._text.split("\n")[int(line) - 1 :][:1]):
                what = f"{what}. It has a no-break space; type a plain one"
            raise BadInput(f"{self._path}, line {line} is not valid TOML: {what}.") from None

    def _check_format(self, document: dict[str, Any]) -> None:
        if "format" not in document:
            self._only(_KEYS, document)
            raise BadInput(f"{self._path} does not say its format. Make `format = {FORMAT}` its first line.")
        if type(version := document["format"]) is not int or version != FORMAT:
            newer = type(version) is int and version > FORMAT
            fix = "Upgrade lakegraph." if newer else f"Write `format = {FORMAT}`."
            self._refuse(f"The format is {version!r}, and this lakegraph reads {FORMAT}. {fix}", "format")

    def _files(
        self, document: dict[str, Any], key: str, within: Callable[[Path], list[Path]]
    ) -> tuple[Path, ...]:
        paths = [paths] if isinstance(paths := document.get(key, []), str) else paths
        if not isinstance(paths, list) or not all(isinstance(path, str) and path.strip() for path in paths):
            self._refuse(f'{key} must be a list of paths, such as ["policy/"].', key)
        files: list[Path] = []
        for written in paths:
            path = self._path.absolute().parent / Path(written).expanduser()
            if not path.exists():
                self._refuse(f"{path} does not exist. Paths start from the policy file's folder.", key)
            files += within(path)
        return tuple(files)

    def _locations(self, use: dict[str, object]) -> frozenset[str]:
        self._only([_LOCATIONS], use, "use")
        given = use.get(_LOCATIONS, [])
        locations: list[Any] = given if isinstance(given, list) else [given]
        for location in locations:
            if not (isinstance(location, str) and _LOCATION.fullmatch(location.strip())):
                example = 'such as ["s3://lake/"], without wildcards. Each stands for all that is below it'
                self._refuse(f"{_LOCATIONS} must list storage locations, {example}.", "use", _LOCATIONS)
        return frozenset(normal_path(location.strip()) for location in locations)

    def _switch(self, rule: str, value: object) -> Switch:
        if not isinstance(value, bool | str) or value not in _SWITCHES:
            self._refuse(f"{rule} must be true (on) or false (off).", "rules", rule)
        return Switch(rule, _SWITCHES[value], self._where("rules", rule))

    def _waiver(self, index: int, entry: dict[str, Any]) -> Waiver:
        self._only(_WAIVER_KEYS, entry, "waivers", index)
        for key in _WAIVER_KEYS:
            if key not in entry:
                needed = ", ".join(_WAIVER_KEYS)
                self._refuse(f"This waiver lacks `{key}`. Each needs {needed}.", "waivers", index)
            if key != "expires" and not (isinstance(entry[key], str) and entry[key].strip()):
                self._refuse(f"{key} must be text in quotes, and not blank.", "waivers", index, key)
        expires = entry["expires"]
        with suppress(TypeError, ValueError):
            expires = date.fromisoformat(expires)
        if type(expires) is not date:
            self._refuse("expires must be a day, such as 2027-03-31.", "waivers", index, "expires")
        rule, asset, reason = (entry[key].strip() for key in ("rule", "asset", "reason"))
        return Waiver(rule, asset, reason, expires, True, self._where("waivers", index, "rule"))

    def _subscription(self, index: int, entry: dict[str, Any]) -> Subscription:
        """No error quotes a value, which might be an address in the wrong place."""
        variable = entry.get("url_env")
        if "url" in entry or not (isinstance(variable, str) and _VARIABLE.fullmatch(variable)):
            self._refuse(
                "An address may hold a secret, and each scan stores this file. Put the address in an "
                'environment variable, and give only its name, in capitals: url_env = "TEAM_SLACK".',
                *("notify", index),
            )
        self._only(("url_env", "events", "owners"), entry, "notify", index)
        owners = self._words(entry, index, "owners")
        events = self._words(entry, index, "events") or (_ASSET_EVENTS if owners else _EVENTS)
        if not set(events) <= set(_EVENTS):
            self._refuse(f"The events are {', '.join(_EVENTS)}.", "notify", index, "events")
        return Subscription(variable, frozenset(events), frozenset(owner.casefold() for owner in owners))

    def _words(self, entry: dict[str, Any], index: int, key: str) -> list[str]:
        if key not in entry:
            return []
        words: list[Any] = entry[key] if isinstance(entry[key], list) else [entry[key]]
        if not words or not all(isinstance(word, str) and word.strip() for word in words):
            self._refuse(f"{key} must list names in quotes. For all, leave it out.", "notify", index, key)
        return [word.strip() for word in words]

    def _entries(self, document: dict[str, Any], key: str, noun: str) -> list[dict[str, Any]]:
        entries = document.get(key, [])
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            self._refuse(f"Start each {noun} with a line [[{key}]], in double brackets.", key)
        return entries

    def _table(self, document: dict[str, Any], name: str) -> dict[str, object]:
        if not isinstance(table := document.get(name, {}), dict):
            self._refuse(f"{name} must be a table: a line [{name}], then one `name = value` a line.", name)
        self._refuse_misplaced(table, name)
        return table

    def _number(self, value: object, *keys: Key) -> int | float:
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 2**63:
            self._refuse(f"{keys[-1]} must be a number, without quotes or a unit.", *keys)
        return value if math.trunc(value) != value else int(value)

    def _only(self, known: Collection[str], table: dict[str, Any], *keys: Key) -> None:
        if keys:
            self._refuse_misplaced(table, *keys)
        for key in table:
            if key not in known:
                hint = did_you_mean(key, known) or f" The keys here are {', '.join(known)}."
                self._refuse(f"There is no key `{key}`.{hint}", *keys, key)

    def _refuse_misplaced(self, table: dict[str, Any], *keys: Key) -> None:
        for key in ("shapes", "queries", "rule_timeout"):
            if key in table:
                self._refuse(f"Move `{key}` above the first line in brackets.", *keys, key)

    def _refuse(self, problem: str, *keys: Key) -> NoReturn:
        raise BadInput(f"{self._where(*keys)}: {problem}")

    def _where(self, *keys: Key) -> str:
        """tomllib keeps no positions, so each key is looked for from the line of the one before."""
        line = 0
        for position, key in enumerate(keys):
            name = re.escape(str(keys[position - 1] if isinstance(key, int) else key))
            pattern = re.compile(rf"""(?:^[\s\[]*|^[^#]*[{{,.]\s*)["']?{name}["']?\s*[=.\]]""")
            lines = [n for n in range(line, len(self._lines)) if pattern.search(self._lines[n])]
            line = next(iter(lines[key:] if isinstance(key, int) else lines), line)
        return f"{self._path}, line {line + 1}"
