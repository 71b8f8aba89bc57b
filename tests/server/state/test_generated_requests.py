"""schemathesis makes requests, valid and not, from the OpenAPI description of every route."""

import hypothesis
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.support.served_shop import ORDERS, answer, served, stock

pytestmark = pytest.mark.faults

# These would call the host that they are given, so they get the simulator's and no made-up one.
TAKE_A_HOST = {"/api/v1/workspaces", "/api/v1/workspaces/test", "/api/profiles", "/api/profiles/test"}
# They leave the server without its graph, or scanning, so they come when the rest is done.
LAST = ("/workspaces", "/profiles", "/switch", "/settings", "/config", "/scan-jobs", "/refresh", "-scan")


def test_no_generated_request_gets_a_5xx(estate, workspace):
    stock(estate)
    scan = workspace.scan().manifest.scan_id
    real = {"asset": ORDERS, "fqn": ORDERS, "scanId": scan, "name": "findings"}
    simulator, broken, statuses = workspace.simulator, {}, []
    with served(workspace, {"shallow": True, "writeback": True}, refresh_cooldown=600) as http:
        described = answer(http.get("/openapi.json"))
        operations = [each.ok() for each in schemathesis.openapi.from_dict(described).get_all_operations()]
        assert len(operations) == sum(map(len, described["paths"].values()))

        def is_last(operation):
            return operation.method.upper() != "GET" and any(part in operation.path for part in LAST)

        def try_out(operation, mode):
            @hypothesis.settings(
                max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
            )
            @hypothesis.given(operation.as_strategy(generation_mode=mode), st.booleans())
            def send(case, names_real_things):
                if names_real_things and case.path_parameters:
                    case.path_parameters.update({k: v for k, v in real.items() if k in case.path_parameters})
                if operation.path in TAKE_A_HOST and isinstance(case.body, dict):
                    case.body.update(host=simulator.host, token=simulator.token)
                reply = case.call(base_url=str(http.base_url), timeout=120)
                statuses.append(reply.status_code)
                if reply.status_code >= 500:
                    broken[operation.label] = (case.path_parameters, case.query, case.body, reply.text)

            try:
                send()
            except hypothesis.errors.Unsatisfiable:
                assert mode is GenerationMode.NEGATIVE, operation.label

        for operation in sorted(operations, key=is_last):
            takes_input = operation.body or operation.query or operation.path_parameters
            for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
                try_out(operation, mode)

    assert broken == {}
    assert statuses.count(200) > 300 and {404, 422} <= set(statuses)
