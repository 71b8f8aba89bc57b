"""The Thrift service of a SQL warehouse: sessions, operations and fetches."""

import re
import threading
import uuid
from typing import Any

from databricks.sql.thrift_api.TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TMessageType
from thrift.transport.TTransport import TMemoryBuffer

from lakegraph.simulator.dialect import Parameter, resolve_identifiers
from lakegraph.simulator.faults import Fault, Faults, sql_failure
from lakegraph.simulator.thrift_results import Result, success
from lakegraph.simulator.tokens import name_markers, substitute_variables
from lakegraph.simulator.warehouse import Statement, Warehouse
from lakegraph.simulator.wire import Hangup, HttpError, SqlError

_WAIT_SECONDS = 0.25
"""How long a call waits for a running statement. The connector polls without a pause of its own."""

# Chunks start small and grow, so that modest results already need several fetches and large ones few.
_FIRST_CHUNK_ROWS = 50
_CHUNK_GROWTH = 9

_MOST_PARAMETERS = 256
_MOST_PARAMETER_BYTES = 2**20

_STATES = ttypes.TOperationState


class _CallFailed(Exception):
    """The call itself failed, as opposed to the statement that it is about."""


class Operation:
    """A statement that runs on its own thread, and the client's position in its result."""

    def __init__(self, statement: Statement, session: bytes, due: dict[str, Fault]) -> None:
        self.statement = statement
        self.session = session
        self.result: Result | None = None
        self.error: SqlError | None = None
        self._due = due
        self._done = threading.Event()
        self._offset = 0
        self._fetches = 0

    def run(self, warehouse: Warehouse, request: ttypes.TExecuteStatementReq) -> None:
        try:
            if stall := self._due.get("stall"):
                self.statement.cancelled.wait(stall.amount)
            if not self.error and not self.statement.cancelled.is_set():
                table = warehouse.run(self.statement)
                if loss := self._due.get("lose_rows"):
                    table = table.slice(0, int(loss.amount))
                self.result = Result(table, request)
        except SqlError as error:
            self.error = error
        except Exception as error:  # The client would otherwise poll for ever.
            self.error = SqlError("INTERNAL_ERROR", f"The simulator failed: {error!r}", "XX000")
        finally:
            self._done.set()

    def lose_reply_if_due(self) -> None:
        if "lose_reply" in self._due:
            self._done.wait()
            raise Hangup

    def status(self) -> ttypes.TGetOperationStatusResp:
        is_done = self._done.wait(_WAIT_SECONDS)
        reply = ttypes.TGetOperationStatusResp(status=success(), operationState=_STATES.RUNNING_STATE)
        if self.statement.cancelled.is_set():
            reply.operationState = _STATES.CANCELED_STATE
        elif is_done and self.error:
            reply.operationState, reply.sqlState = _STATES.ERROR_STATE, self.error.state
            reply.displayMessage = reply.errorMessage = str(self.error)
        elif is_done:
            reply.operationState = _STATES.FINISHED_STATE
        return reply

    def finished(self) -> Result:
        if self.result is None or self.statement.cancelled.is_set():
            raise _CallFailed("The operation has no result: it is running, failed or was cancelled.")
        return self.result

    def fetch(self, most_rows: int) -> ttypes.TFetchResultsResp:
        result, is_cut = self.finished(), "cut_result" in self._due
        if is_cut and self._fetches:
            raise _CallFailed("The result is no longer available: the warehouse was restarted.")
        count = min(most_rows, max(_FIRST_CHUNK_ROWS, self._offset * _CHUNK_GROWTH))
        count = min(count, (result.row_count + 1) // 2 if is_cut else result.row_count - self._offset)
        rows = result.rows(self._offset, count)
        self._offset += count
        self._fetches += 1
        has_more = is_cut or self._offset < result.row_count
        return ttypes.TFetchResultsResp(success(), has_more, rows, resultSetMetadata=result.metadata)


class ThriftService:
    def __init__(self, warehouse: Warehouse, faults: Faults, statements: list[str]) -> None:
        self._warehouse = warehouse
        self._faults = faults
        self._statements = statements
        self._sessions: dict[bytes, tuple[str, dict[str, str | None]]] = {}
        self._operations: dict[bytes, Operation] = {}

    def answer(self, body: bytes, warehouse_id: str) -> bytes:
        """Not through the generated Processor, which would turn an injected HTTP fault into a Thrift one."""
        incoming = TBinaryProtocolAccelerated(TMemoryBuffer(body))
        method, _, sequence = incoming.readMessageBegin()
        arguments = getattr(TCLIService, f"{method}_args")()
        arguments.read(incoming)
        try:
            response = self._dispatch(method, arguments.req, warehouse_id)
        except _CallFailed as error:
            status = ttypes.TStatus(statusCode=ttypes.TStatusCode.ERROR_STATUS, errorMessage=str(error))
            response = getattr(ttypes, f"T{method}Resp")(status=status)
        buffer = TMemoryBuffer()
        outgoing = TBinaryProtocolAccelerated(buffer)
        outgoing.writeMessageBegin(method, TMessageType.REPLY, sequence)
        getattr(TCLIService, f"{method}_result")(success=response).write(outgoing)
        return bytes(buffer.getvalue())

    def end_sessions(self) -> None:
        self._sessions.clear()

    def cancel_all(self) -> None:
        for operation in list(self._operations.values()):
            operation.statement.cancel()

    def _dispatch(self, method: str, request: Any, warehouse_id: str) -> object:
        match method:
            case "OpenSession":
                return self._open_session(request, warehouse_id)
            case "CloseSession":
                return self._close_session(request.sessionHandle.sessionId.guid)
            case "ExecuteStatement":
                return self._execute(request)
            case "GetOperationStatus":
                return self._operation(request).status()
            case "GetResultSetMetadata":
                return self._operation(request).finished().metadata
            case "FetchResults":
                return self._operation(request).fetch(request.maxRows)
            case "CancelOperation":
                self._operation(request).statement.cancel()
                return ttypes.TCancelOperationResp(success())
            case "CloseOperation":
                self._close_operation(request.operationHandle.operationId.guid)
                return ttypes.TCloseOperationResp(success())
        raise _CallFailed(f"The simulator does not implement {method}.")

    def _open_session(self, request: ttypes.TOpenSessionReq, warehouse_id: str) -> ttypes.TOpenSessionResp:
        guid = uuid.uuid4().bytes
        self._sessions[guid] = warehouse_id, _query_tags(request.configuration)
        return ttypes.TOpenSessionResp(
            status=success(),
            serverProtocolVersion=ttypes.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V8,
            sessionHandle=ttypes.TSessionHandle(ttypes.THandleIdentifier(guid, guid)),
            initialNamespace=request.initialNamespace,
            canUseMultipleCatalogs=True,
        )

    def _close_session(self, session: bytes) -> ttypes.TCloseSessionResp:
        self._sessions.pop(session, None)
        for guid, operation in list(self._operations.items()):
            if operation.session == session:
                self._close_operation(guid)
        return ttypes.TCloseSessionResp(success())

    def _close_operation(self, guid: bytes) -> None:
        if operation := self._operations.pop(guid, None):
            operation.statement.cancel()

    def _operation(self, request: Any) -> Operation:
        if operation := self._operations.get(request.operationHandle.operationId.guid):
            return operation
        raise _CallFailed("Invalid OperationHandle.")

    def _execute(self, request: ttypes.TExecuteStatementReq) -> ttypes.TExecuteStatementResp:
        operation = self._admit(request)
        guid = operation.statement.id.bytes
        self._operations[guid] = operation
        threading.Thread(target=operation.run, args=(self._warehouse, request), daemon=True).start()
        operation.lose_reply_if_due()
        handle = ttypes.TOperationHandle(
            ttypes.THandleIdentifier(guid, guid), ttypes.TOperationType.EXECUTE_STATEMENT, hasResultSet=True
        )
        reply = ttypes.TExecuteStatementResp(status=success(), operationHandle=handle)
        if request.getDirectResults:
            direct = reply.directResults = ttypes.TSparkDirectResults(operationStatus=operation.status())
            if direct.operationStatus.operationState == _STATES.FINISHED_STATE:
                direct.resultSetMetadata = operation.finished().metadata
                direct.resultSet = operation.fetch(request.getDirectResults.maxRows)
                if not direct.resultSet.hasMoreRows:
                    direct.closeOperation = ttypes.TCloseOperationResp(success())
                    self._close_operation(guid)
        return reply

    def _admit(self, request: ttypes.TExecuteStatementReq) -> Operation:
        session = request.sessionHandle.sessionId.guid
        if session not in self._sessions:
            raise _CallFailed("Invalid SessionHandle.")
        warehouse_id, session_tags = self._sessions[session]
        sent = request.parameters or ()
        parameters = {item.name or f"_{place}": _parameter(item) for place, item in enumerate(sent)}
        _check_size(parameters)
        sql = substitute_variables(request.statement)
        if not any(item.name for item in sent):
            sql = name_markers(sql) if sent else sql
        sql = resolve_identifiers(sql, parameters)
        tags = session_tags | _query_tags(request.confOverlay)
        is_refused = bool(tags) and self._faults.refuses_query_tags
        due = {} if is_refused else self._faults.due(sql)
        failure = _tags_refused() if is_refused else sql_failure(due)
        self._statements.append(sql)
        operation = Operation(Statement(sql, parameters, tags, warehouse_id), session, due)
        operation.error = failure
        return operation


def _tags_refused() -> SqlError:
    message = "Configuration query_tags is not available."
    return SqlError("CONFIG_NOT_AVAILABLE.WITHOUT_SUGGESTION", message, "42K0I")


def _check_size(parameters: dict[str, Parameter]) -> None:
    size = sum(len((parameter.text or "").encode()) for parameter in parameters.values())
    if len(parameters) > _MOST_PARAMETERS or size > _MOST_PARAMETER_BYTES:
        raise HttpError(400, "BAD_REQUEST", "The query has too many parameters, or they are too large.")


def _parameter(sent: Any) -> Parameter:
    text = sent.value.stringValue if isinstance(sent.value, ttypes.TSparkParameterValue) else sent.value
    return Parameter(sent.type or "STRING", text, tuple(map(_parameter, sent.arguments or ())))


def _query_tags(configuration: dict[str, str] | None) -> dict[str, str | None]:
    """Read `key:value,flag`, where a backslash escapes the next character."""
    text = next((value for key, value in (configuration or {}).items() if key.lower() == "query_tags"), "")
    tags: dict[str, str | None] = {}
    for pair in re.findall(r"(?:\\.|[^,\\])+", text):
        key, colon, value = (re.sub(r"\\(.)", r"\1", part) for part in pair.partition(":"))
        tags[key] = value if colon else None
    return tags
