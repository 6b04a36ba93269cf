"""Every URL, for every role, an outsider and an anonymous visitor.

Each `routes_*.py` beside this file lists `ROUTES`, and may add to the world with `extend(people, arguments)`.
"""

import importlib
import re
from pathlib import Path

import pytest
from django.conf import settings
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from clinquorum.core import credentials
from tests.access import world
from tests.support import make

TABLES = [
    importlib.import_module(f"tests.access.{path.stem}")
    for path in sorted(Path(__file__).parent.glob("routes_*.py"))
]
ROUTES = [route for table in TABLES for route in table.ROUTES]


def urls(patterns=None, parameters=()):
    """(name, the names of its arguments) for each URL."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own = (*parameters, *pattern.pattern.regex.groupindex)
        yield from (
            urls(pattern.url_patterns, own) if isinstance(pattern, URLResolver) else [(pattern.name, own)]
        )


def visit(session, token, method, path, headers=None):
    """The response and its body. Whatever the request changed is rolled back."""
    with transaction.atomic():
        client = Client(headers={"Authorization": f"Bearer {token}"} if token else {})
        if session:
            client.cookies[settings.SESSION_COOKIE_NAME] = session
        response = client.generic(method, path, headers=headers)
        body = response.getvalue().decode(errors="replace")
        if response.status_code == 302 and not response.url.startswith(reverse("account_login")):
            body += client.get(response.url).getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    return response, body


def turned_away(response):
    to_sign_in = response.status_code == 302 and response.url.startswith(reverse("account_login") + "?next=")
    return to_sign_in or response.status_code in (401, 403, 404)


def test_the_walk_knows_every_url():
    assert sorted({str(name) for name, _ in urls()}) == sorted(route.name for route in ROUTES)


@pytest.mark.django_db
def test_each_url_opens_to_exactly_those_listed_and_tells_clinicians_nothing_blind():
    people, arguments = world.build()
    for table in TABLES:
        if hasattr(table, "extend"):
            table.extend(people, arguments)
    tokens = {
        who: credentials.issue_token(actor=None, user=person, name="Walk") for who, person in people.items()
    }
    sessions = {who: make.browser_for(person).session.session_key for who, person in people.items()}
    parameters = dict(urls())
    secrets = re.compile(rf"{world.BLIND_RATIONALE}|{world.METADATA}|{world.ITEM_ID}\d")
    faults, shown_to_admin = [], set()
    for route in ROUTES:
        values = {name: arguments[route.arguments.get(name, name)] for name in parameters[route.name]}
        path = reverse(route.name, kwargs=values)
        for who in sorted(world.EVERYONE):
            answers = [visit(sessions.get(who), tokens.get(who), method, path) for method in ("GET", "POST")]
            statuses = [response.status_code for response, _ in answers]
            let_in = any(r.status_code != 405 and not turned_away(r) for r, _ in answers)
            if let_in != (who in route.allowed):
                faults.append(f"{who} got {statuses} from {route.name}")
            found = {secret for _, body in answers for secret in secrets.findall(body)}
            if who == "admin":
                shown_to_admin |= found
            elif found and who not in ("researcher", "staff"):
                faults.append(f"{route.name} showed {found} to {who}")
    assert faults == []
    # The search can find what it looks for.
    assert {world.BLIND_RATIONALE, world.METADATA} < shown_to_admin
