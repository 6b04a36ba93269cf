"""Requests that schemathesis makes up from our own schema, in process.

For a longer run: EXAMPLES=60 scripts/test tests/api/test_schema.py
"""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from clinquorum.core import credentials
from tests.access import test_every_url as walk
from tests.access import world
from tests.api.test_every_route import operations

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
QUICKLY = settings(
    max_examples=int(os.environ.get("EXAMPLES", 3)),
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],
)


@pytest.fixture
def _one_connection(db):
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


@pytest.mark.any_database
@pytest.mark.usefixtures("_one_connection")
def test_no_request_crashes_a_route_or_gets_an_answer_that_the_schema_does_not_describe():
    people, arguments = world.build()
    for table in walk.TABLES:
        if hasattr(table, "extend"):
            table.extend(people, arguments)
    tokens = {who: credentials.issue_token(actor=None, user=people[who], name="Fuzz") for who in people}
    allowed = {route.name: route.allowed for route in walk.ROUTES}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", get_wsgi_application())
    schema.config.generation.update(with_security_parameters=False)
    faults = []
    for name, method, path in operations(arguments):
        # It would call the endpoint's address.
        if name == "api_endpoint_test":
            continue
        headers = {"Authorization": f"Bearer {tokens[min(allowed[name])]}"}
        operation = schema.find_operation_by_path(method, path)
        known = {"path_parameters": {key: str(value) for key, value in resolve(path).kwargs.items()}}
        has_input = list(operation.body) or list(operation.query)
        valid, invalid = (operation.as_strategy(mode, **known) for mode in GenerationMode)
        faults += faults_in(valid | invalid if has_input else valid, headers, f"{method} {path}")
    assert not faults, "\n\n".join(faults)


def faults_in(cases, headers, label):
    found = []

    @QUICKLY
    @given(cases)
    def ask(case):
        with transaction.atomic():
            try:
                case.call_and_validate(headers=headers, checks=CHECKS)
            except (Exception, BaseExceptionGroup) as fault:
                found.append(f"{label} {case.query} {case.body!r:.300}: {fault!r:.900}")
            transaction.set_rollback(True)

    ask()
    return found[:1]
