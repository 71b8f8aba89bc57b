"""Open-source Spark in this process, bound to loopback, with copies of the simulator's system tables."""

import os
import re
import shutil
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from importlib.util import find_spec

import pyarrow.parquet
import pytest

SYSTEM_TABLE = re.compile(r"(?:(?<=FROM )|(?<=JOIN ))system\.\w+\.\w+")
_SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.log.level": "OFF",
}
_READERS = {
    "STRING": str,
    "BOOLEAN": lambda text: text.lower() == "true",
    "DATE": date.fromisoformat,
    "TIMESTAMP": datetime.fromisoformat,
    "DECIMAL": Decimal,
    **dict.fromkeys(("FLOAT", "DOUBLE"), float),
    **dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT"), int),
}


@contextmanager
def running_spark(directory):
    if not (find_spec("pyspark") and shutil.which("java")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install pyspark and Java 17 or later.")
    from pyspark.sql import SparkSession

    settings = _SETTINGS | {"spark.sql.warehouse.dir": str(directory), "spark.local.dir": str(directory)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    try:
        yield Spark(session, directory)
    finally:
        session.stop()


class Spark:
    def __init__(self, session, directory):
        self._session, self._directory = session, directory

    def load(self, fqn, table):
        path = self._directory / f"{_view(fqn)}.parquet"
        pyarrow.parquet.write_table(table, path)
        frame = self._session.read.parquet(str(path))
        # The simulator keeps fewer decimal places than the service does.
        real = [
            frame[field.name].cast(field.dataType.simpleString().replace("decimal(38,6)", "decimal(38,18)"))
            for field in frame.schema
        ]
        frame.select(real).toDF(*frame.columns).createOrReplaceTempView(_view(fqn))

    def plan(self, statement):
        """Raises if Spark does not take the statement, which is changed only in its tables' names."""
        values = {name: _value(parameter) for name, parameter in statement.parameters.items()}
        return self._session.sql(SYSTEM_TABLE.sub(lambda found: _view(found[0]), statement.sql), values)


def _view(fqn):
    return fqn.replace(".", "__")


def _value(parameter):
    kind = re.match(r"\w+", parameter.type_name)[0]
    if kind == "ARRAY":
        return [_value(item) for item in parameter.items]
    return None if parameter.text is None else _READERS[kind](parameter.text)
