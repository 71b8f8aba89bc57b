"""A query result in the two forms that Thrift carries: Arrow batches, or columns with null bitmaps."""

import json
from datetime import datetime
from typing import Any

import pyarrow as pa
from databricks.sql.thrift_api.TCLIService import ttypes

_TYPE_IDS = (
    (pa.types.is_boolean, "BOOLEAN"),
    (pa.types.is_int8, "TINYINT"),
    (pa.types.is_int16, "SMALLINT"),
    (pa.types.is_int32, "INT"),
    (pa.types.is_integer, "BIGINT"),
    (pa.types.is_floating, "DOUBLE"),
    (pa.types.is_decimal, "DECIMAL"),
    (pa.types.is_timestamp, "TIMESTAMP"),
    (pa.types.is_date, "DATE"),
    (pa.types.is_map, "MAP"),
    (pa.types.is_list, "ARRAY"),
    (pa.types.is_struct, "STRUCT"),
)
_NESTED = ("MAP", "ARRAY", "STRUCT")
_COLUMN_FIELDS: dict[str, tuple[str, Any]] = {
    "BOOLEAN": ("boolVal", ttypes.TBoolColumn),
    "TINYINT": ("byteVal", ttypes.TByteColumn),
    "SMALLINT": ("i16Val", ttypes.TI16Column),
    "INT": ("i32Val", ttypes.TI32Column),
    "BIGINT": ("i64Val", ttypes.TI64Column),
    "DOUBLE": ("doubleVal", ttypes.TDoubleColumn),
}


def success() -> ttypes.TStatus:
    return ttypes.TStatus(statusCode=ttypes.TStatusCode.SUCCESS_STATUS)


class Result:
    """A finished result, in the form that the client's request said it can read."""

    def __init__(self, table: pa.Table, request: ttypes.TExecuteStatementReq) -> None:
        self._is_arrow = bool(request.canReadArrowResult)
        if request.resultRowLimit:
            table = table.slice(0, request.resultRowLimit)
        described = [_describe(field, position) for position, field in enumerate(table.schema, 1)]
        native = request.useArrowNativeTypes or ttypes.TSparkArrowTypes()
        for index, field in enumerate(table.schema):
            kind = _type_name(field.type)
            is_text = (kind in _NESTED and not native.complexTypesAsArrow) or (
                kind == "DECIMAL" and not native.decimalAsArrow
            )
            if is_text:
                table = table.set_column(index, field.name, pa.array(_texts(table[index]), pa.string()))
        self._table = table
        self.row_count: int = table.num_rows
        formats = ttypes.TSparkRowSetType
        self.metadata = ttypes.TGetResultSetMetadataResp(
            status=success(),
            schema=ttypes.TTableSchema(columns=described),
            resultFormat=formats.ARROW_BASED_SET if self._is_arrow else formats.COLUMN_BASED_SET,
            lz4Compressed=False,
            arrowSchema=table.schema.serialize().to_pybytes() if self._is_arrow else None,
            isStagingOperation=False,
        )

    def rows(self, offset: int, count: int) -> ttypes.TRowSet:
        chunk = self._table.slice(offset, count).combine_chunks()
        if not self._is_arrow:
            return ttypes.TRowSet(startRowOffset=offset, rows=[], columns=[_column(c) for c in chunk.columns])
        batches = [
            ttypes.TSparkArrowBatch(batch=batch.serialize().to_pybytes(), rowCount=batch.num_rows)
            for batch in chunk.to_batches()
        ]
        return ttypes.TRowSet(startRowOffset=offset, rows=[], arrowBatches=batches)


def _type_name(arrow_type: pa.DataType) -> str:
    return next((name for is_type, name in _TYPE_IDS if is_type(arrow_type)), "STRING")


def _describe(field: pa.Field, position: int) -> ttypes.TColumnDesc:
    kind = _type_name(field.type)
    entry = ttypes.TPrimitiveTypeEntry(type=getattr(ttypes.TTypeId, f"{kind}_TYPE"))
    if kind == "DECIMAL":
        sizes = {
            key: ttypes.TTypeQualifierValue(i32Value=getattr(field.type, key))
            for key in ("precision", "scale")
        }
        entry.typeQualifiers = ttypes.TTypeQualifiers(qualifiers=sizes)
    described = ttypes.TTypeDesc(types=[ttypes.TTypeEntry(primitiveEntry=entry)])
    return ttypes.TColumnDesc(columnName=field.name, typeDesc=described, position=position)


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M:%S.%f")
    if isinstance(value, list | dict):
        return json.dumps(value, default=_text, separators=(",", ":"))
    return str(value)


def _texts(column: pa.ChunkedArray) -> list[str | None]:
    return [None if value is None else _text(value) for value in column.to_pylist(maps_as_pydicts="lossy")]


def _column(column: pa.ChunkedArray) -> ttypes.TColumn:
    field, wrapper = _COLUMN_FIELDS.get(_type_name(column.type), ("stringVal", ttypes.TStringColumn))
    values, filler = (_texts(column), "") if field == "stringVal" else (column.to_pylist(), False)
    nulls = bytearray(len(values) // 8 + 1)
    for index, value in enumerate(values):
        if value is None:
            nulls[index // 8] |= 1 << index % 8
    filled = [filler if value is None else value for value in values]
    return ttypes.TColumn(**{field: wrapper(values=filled, nulls=bytes(nulls))})
