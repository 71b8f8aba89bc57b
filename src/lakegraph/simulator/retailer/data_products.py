"""The bulk of the estate: for a domain, market and channel, three layers of tables and what runs on them."""

import math
from dataclasses import dataclass, field

from lakegraph.simulator.metastore import DeltaLog
from lakegraph.simulator.retailer.domains import PERSONAL, Domain, Subject, layer_columns
from lakegraph.simulator.retailer.platform import CALENDAR, REGION_FILTER, Platform, Team
from lakegraph.simulator.wire import Json

_CHANNELS = ("", "online", "outlet", "wholesale", "marketplace", "franchise", "mobile")
_MARKETS = ("", "uk", "de", "fr", "es", "it", "nl", "se", "pl", "us", "ca", "mx", "br", "jp", "au", "in")
_VIEW_SHARE = 0.1
_FIRST_JOB_ID = 10_000
_OPERATIONS = {"bronze": "STREAMING UPDATE", "silver": "MERGE", "gold": "CREATE OR REPLACE TABLE AS SELECT"}
_COMMENTS = {
    "bronze": "Change feed from the {system} system: one row per change to a {noun}.",
    "silver": "One row per {noun}, cleaned and deduplicated.",
    "gold": "One row per {noun}, joined to the trading calendar for reporting.",
}
_PROPERTIES = {
    "delta.minReaderVersion": "3",
    "delta.minWriterVersion": "7",
    "delta.enableDeletionVectors": "true",
}
_DETAIL = {"minReaderVersion": 3, "minWriterVersion": 7, "tableFeatures": ["deletionVectors", "invariants"]}

Flow = tuple[str, str, list[str]]


@dataclass
class _Product:
    domain: Domain
    team: Team
    schema: str
    channel: str
    job_id: int
    """Of the job that loads bronze. The next id is the job that builds silver and gold."""
    pipeline_id: str | None
    hour: int
    loads: list[Flow] = field(default_factory=list)
    builds: list[Flow] = field(default_factory=list)
    reports: list[str] = field(default_factory=list)
    commits: dict[tuple[str, int], tuple[Json, ...]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return _joined(self.schema, self.channel)


def _joined(*parts: str) -> str:
    return "_".join(filter(None, parts))


class DataProducts:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._estate = platform.estate
        self._random = platform.random
        self._products = 0
        self._keyed_by: dict[str, str] = {}
        self.recount()

    def recount(self) -> None:
        """Take account of relations that were built elsewhere."""
        own = [
            table["table_type"]
            for table in self._estate.tables.values()
            if table["catalog_name"] != "system" and table["schema_name"] != "information_schema"
        ]
        self.room = self._platform.size - len(own)
        self._views = own.count("VIEW")

    def add(self, domain: Domain, edition: int) -> None:
        """Build as much of one product as there is room for."""
        market_number, channel = divmod(edition, len(_CHANNELS))
        brand, market = divmod(market_number, len(_MARKETS))
        product = _Product(
            domain,
            self._platform.teams[domain.name],
            schema=_joined(domain.name, _MARKETS[market], f"brand{brand + 1}" if brand else ""),
            channel=_CHANNELS[channel],
            job_id=_FIRST_JOB_ID + 2 * self._products,
            pipeline_id=self._estate.new_id() if self._products % 3 == 1 else None,
            hour=self._random.randrange(3),
        )
        self._products += 1
        if not channel:
            self._schemas(product)
        for subject in domain.subjects:
            self._layers(product, subject)
        self._load(product)
        if product.builds:
            self._build(product)
        if product.reports:
            self._use(product)

    def _schemas(self, product: _Product) -> None:
        team, domain = product.team, product.domain.name
        for layer in _OPERATIONS:
            fqn = f"{layer}.{product.schema}"
            comment = f"The {layer} tables of the {domain.replace('_', ' ')} domain."
            self._estate.schema(fqn, {"domain": domain}, owner=team.engineers, comment=comment)
            for privilege in ("USE_SCHEMA", "SELECT", "MODIFY"):
                self._estate.grant(team.engineers, privilege, fqn)
        self._estate.grant(team.analysts, "USE_SCHEMA", f"silver.{product.schema}")

    def _layers(self, product: _Product, subject: Subject) -> None:
        name = _joined(subject.name, product.channel)
        bronze, silver = f"bronze.{product.schema}.raw_{name}", f"silver.{product.schema}.{name}"
        gold = f"gold.{product.schema}.{'fct' if subject.is_fact else 'dim'}_{name}"
        carried = subject.names[: self._platform.density.columns_per_flow]
        parents = {key: self._keyed_by[key] for key in subject.names[1:] if key in self._keyed_by}
        if self._table(product, subject, bronze, {}):
            landing = f"s3://retail-landing/{product.domain.source_system}/{product.schema}/{name}"
            product.loads.append((landing, bronze, []))
        if self._table(product, subject, silver, parents):
            self._keyed_by[subject.key] = silver
            product.builds.append((bronze, silver, carried))
            if self._random.random() < 0.3:
                self._estate.grant(product.team.analysts, "SELECT", silver)
        if self._table(product, subject, gold, {}):
            product.builds.append((silver, gold, [name for name in carried if name not in PERSONAL]))
            product.builds.append((CALENDAR, gold, ["calendar_date"]))
            if subject.is_fact:
                product.builds += [(parent, gold, []) for parent in parents.values()]
            product.reports.append(gold)
        if self.room and self._views < _VIEW_SHARE * (self._platform.size - self.room):
            self._view(product, subject, gold)

    def _table(self, product: _Product, subject: Subject, fqn: str, parents: dict[str, str]) -> bool:
        if not self.room:
            return False
        self.room -= 1
        layer, chance, team = fqn.partition(".")[0], self._random.random, product.team
        is_documented = chance() < (0.5 if layer == "bronze" else 0.92)
        fields: Json = {
            "owner": team.robot
            if layer == "bronze"
            else self._random.choice([team.engineers, *team.people[:2]]),
            "created_at": self._estate.millis_ago(self._random.randrange(370, 1200)),
            "properties": _PROPERTIES,
            "tags": {"domain": product.domain.name}
            | ({"certified": None} if layer == "gold" and chance() < 0.4 else {}),
        }
        if is_documented:
            fields["comment"] = _COMMENTS[layer].format(
                system=product.domain.source_system.upper(), noun=subject.noun
            )
        if layer == "bronze" and product.pipeline_id:
            fields |= {"table_type": "STREAMING_TABLE", "pipeline_id": product.pipeline_id}
        elif layer == "bronze":
            fields |= {
                "table_type": "EXTERNAL",
                "storage_location": f"s3://retail-lake/{fqn.replace('.', '/')}",
            }
        else:
            fields["primary_key"] = [subject.key]
            # Some true references are left undeclared, as they are in real estates.
            fields["foreign_keys"] = [
                ([key], parent, [key]) for key, parent in parents.items() if chance() < 0.7
            ]
        if layer == "silver":
            fields["column_tags"] = {
                name: {"pii": PERSONAL[name]} for name in subject.names if name in PERSONAL
            }
            if subject.name == "customers":
                fields["row_filter"] = {
                    "function_name": REGION_FILTER,
                    "input_column_names": ["country_code"],
                }
        self._estate.table(fqn, layer_columns(subject, layer, is_documented), **fields)
        size = int(self._random.lognormvariate(23 if subject.is_fact else 18, 1.5))
        files = size // self._random.choice((4_000_000, 64_000_000, 128_000_000, 256_000_000)) + 1
        self._estate.delta[fqn] = DeltaLog(size, files, self._commits(product, layer, size), dict(_DETAIL))
        return True

    def _commits(self, product: _Product, layer: str, size: int) -> tuple[Json, ...]:
        """Tables of one product, layer and order of size share their history, to save memory."""
        rows = 10 ** max(int(math.log10(size)) - 4, 1)
        if (layer, rows) in product.commits:
            return product.commits[layer, rows]
        metrics = {"numOutputRows": rows, "numOutputBytes": rows * 90}
        if layer == "silver":
            changed = {"numTargetRowsInserted": rows * 7 // 10, "numTargetRowsUpdated": rows * 3 // 10}
            metrics = changed | {
                "numOutputRows": rows,
                "numSourceRows": rows,
                "numTargetBytesAdded": rows * 90,
            }
        is_built = layer != "bronze"
        write = {
            "operation": _OPERATIONS[layer],
            "operationMetrics": {key: str(value) for key, value in metrics.items()},
            "userName": product.team.robot,
            "job": {"jobId": str(product.job_id + is_built)} if is_built or not product.pipeline_id else None,
        }
        last, ago = self._platform.at(product.hour + 2 * is_built), self._estate.ago
        commits = [write | {"timestamp": ago(last + day)} for day in self._platform.between(0, 30)]
        if layer == "silver":
            upkeep = {
                "OPTIMIZE": {"numAddedFiles": "2", "numRemovedFiles": "40"},
                "VACUUM START": {"numFilesToDelete": "40"},
                "VACUUM END": {"numDeletedFiles": "40"},
            }
            for step, (operation, figures) in enumerate(upkeep.items(), 1):
                moment = ago(last + 2 - step / 100)
                commits.append({"timestamp": moment, "operation": operation, "operationMetrics": figures})
        return product.commits.setdefault((layer, rows), tuple(commits))

    def _view(self, product: _Product, subject: Subject, gold: str) -> None:
        self.room -= 1
        self._views += 1
        fqn = f"gold.{product.schema}.{_joined('current', subject.name, product.channel)}"
        self._estate.view(
            fqn,
            [gold],
            layer_columns(subject, "view", True),
            owner=product.team.analysts,
            comment=f"One row per {subject.noun} of the current fiscal year.",
            view_definition=f"SELECT * FROM {gold} WHERE fiscal_year = year(current_date())",
        )
        product.reports.append(fqn)

    def _job(self, product: _Product, job_id: int, verb: str, hour: int, tasks: list[Json]) -> None:
        self._platform.job(
            job_id,
            f"{product.name}_{verb}",
            hour,
            tasks,
            creator_user_name=product.team.people[0],
            run_as_user_name=product.team.robot,
            tags={"domain": product.domain.name} | _team_tag(product),
        )

    def _load(self, product: _Product) -> None:
        platform, dbus = self._platform, self._random.uniform(2, 12)
        notebook = f"/Repos/{product.domain.name}/load_{product.name}"
        if product.pipeline_id:
            self._estate.pipeline(
                product.pipeline_id,
                f"{product.name}_ingestion",
                catalog="bronze",
                schema=product.schema,
                serverless=True,
                libraries=[{"notebook": {"path": notebook}}],
                creator_user_name=product.team.people[0],
                tags=_team_tag(product),
            )
            task: Json = {"task_key": "ingest", "pipeline_task": {"pipeline_id": product.pipeline_id}}
            self._job(product, product.job_id, "load", product.hour, [task])
            with platform.history.on(platform.nightly):  # The pipeline is billed, not the job that starts it.
                self._estate.job_run(product.job_id, platform.at(product.hour))
            loading = platform.updates(product.pipeline_id, product.hour, dbus)
        else:
            task = {"task_key": "load", "notebook_task": {"notebook_path": notebook}}
            self._job(product, product.job_id, "load", product.hour, [task])
            loading = platform.runs(product.job_id, product.hour, platform.nightly, dbus)
        with loading as run:
            for flow in product.loads:
                run.flow(*flow)

    def _build(self, product: _Product) -> None:
        platform, job_id, hour = self._platform, product.job_id + 1, product.hour + 2
        tasks: list[Json] = [
            {
                "task_key": layer,
                "job_cluster_key": "main",
                "notebook_task": {"notebook_path": f"/Repos/{product.domain.name}/{layer}_{product.name}"},
            }
            for layer in ("silver", "gold")
        ]
        tasks[1]["depends_on"] = [{"task_key": "silver"}]
        self._job(product, job_id, "build", hour, tasks)
        minutes = self._random.randrange(15, 130)
        with platform.runs(job_id, hour, platform.nightly, minutes * 0.6, minutes) as run:
            for flow in product.builds:
                run.flow(*flow)
        if self._random.random() < 0.25:
            self._estate.job_run(job_id, self._random.uniform(1, 25), "FAILED", 4, trigger_type="ONETIME")

    def _use(self, product: _Product) -> None:
        platform, people = self._platform, product.team.people[3:]
        shown = list(dict.fromkeys([product.reports[0], product.reports[-1]]))
        datasets = [f"SELECT fiscal_week, count(*) AS total\nFROM {fqn}\nGROUP BY ALL" for fqn in shown]
        title = f"{product.name.replace('_', ' ').capitalize()} overview"
        dashboard = platform.dashboard(title, datasets, people[0])
        hot, warm, cold = platform.nightly[::2], platform.between(8, 28), platform.between(40, 365)
        for fqn in product.reports:
            if fqn in shown:
                platform.read(
                    fqn, platform.nightly, people[0], dashboard, client_application="Databricks SQL Dashboard"
                )
            elif days := self._random.choices((hot, warm, cold, ()), weights=(70, 20, 6, 4))[0]:
                tool = self._random.choice(("Databricks SQL Editor", "Power BI", "Tableau"))
                platform.read(fqn, days, self._random.choice(people), client_application=tool)


def _team_tag(product: _Product) -> dict[str, str]:
    """One team spells the key in its own way, and one forgets it."""
    name = product.domain.name.replace("_", "-")
    return {} if name == "marketing" else {"Team" if name == "finance" else "team": name}
