"""Registering, changing and removing endpoints."""

import re
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.roles import Permission
from evaluation.endpoints import addresses, bodies, extras, keys, presets, queries
from evaluation.models import Call, Endpoint, Run
from evaluation.models.endpoint import BASELINE_MODEL
from evaluation.outcomes import Outcome

NUMBER = (int, float)
MODEL_SETTINGS: dict[str, type | tuple[type, ...]] = {
    "model": str,
    "approved_for_real": bool,
    "input_price": NUMBER,
    "output_price": NUMBER,
    "currency": str,
    "max_tokens": int,
    "token_parameter": str,
    "takes_temperature": bool,
    "max_temperature": NUMBER,
    "join_turns": bool,
    "takes_system": bool,
    "json_schema": bool,
    "schema_limits": bool,
    **dict.fromkeys(extras.FIELDS, dict),
    **bodies.SETTINGS,
    "concurrency": int,
    "requests_per_minute": int,
    "timeout": int,
}
SETTINGS = ("name", "base_url", *MODEL_SETTINGS)


def described(*, api_key: str = "", preset: str = "", **settings: Any) -> Endpoint:
    """Checked, and not saved."""
    if settings.get("url") or settings.get("body") is not None:
        _check_description(settings, preset)
        settings["model"] = settings.get("model") or settings.get("name", "")
    settings = presets.applied(preset, _with_address(settings))
    endpoint = Endpoint(sealed_key=keys.seal(addresses.clean_key(api_key)), **settings)
    _clean(endpoint)
    return endpoint


@transaction.atomic
def register(*, actor: Actor, api_key: str = "", **settings: Any) -> Endpoint:
    """One with the name and model of a removed endpoint takes its place, so that its runs can go on."""
    require(actor, Permission.MANAGE_ENDPOINTS)
    endpoint = described(api_key=api_key, **settings)
    gone = Endpoint.objects.filter(removed=True, name=endpoint.name, model=endpoint.model).order_by("-id")
    if alike := list(gone.select_for_update(no_key=True)):
        was = next((each for each in alike if queries.runs_needing(each)), alike[0])
        endpoint.pk, endpoint.created_at = was.pk, was.created_at
        _keep_currency(was, endpoint)
        _keep_history(was, endpoint)
    _save(endpoint)
    audit.record(actor, "endpoint.registered", endpoint, approved_for_real=int(endpoint.approved_for_real))
    return endpoint


@transaction.atomic
def change(*, actor: Actor, endpoint: Endpoint, api_key: str | None = None, **settings: Any) -> Endpoint:
    """With no `api_key` the stored one stays. Neither it nor an approval follows it to another host."""
    was, endpoint = _locked(actor, endpoint), Endpoint.objects.get(pk=endpoint.pk)
    for name, value in _with_address(settings).items():
        setattr(endpoint, name, value)
    if endpoint.described != was.described or (settings.get("url") and not was.described):
        raise Invalid({"body": "An endpoint cannot change its kind of API. Register another."})
    endpoint.base_url = addresses.clean_address(endpoint.base_url, whole=endpoint.described)
    endpoint.sealed_key = sealed_key_for(endpoint.base_url, api_key, was)
    _clean(endpoint)
    _keep_currency(was, endpoint)
    _keep_history(was, endpoint)
    moved = addresses.origin(endpoint.base_url) != addresses.origin(was.base_url)
    if (endpoint.base_url, endpoint.model) != (was.base_url, was.model):
        endpoint.obeys_schema = False
    if moved and was.approved_for_real:
        endpoint.approved_for_real = False
    if endpoint.model != was.model and _has_replied(endpoint):
        raise Invalid(
            {"model": "Runs hold replies under this name. Register another endpoint for that model."}
        )
    if endpoint.name != was.name:
        _rename(was, endpoint.name)
    _save(endpoint)
    if changed := differences(was, endpoint):
        approved = int(endpoint.approved_for_real)
        audit.record(actor, "endpoint.changed", endpoint, fields=changed, approved_for_real=approved)
    return endpoint


@transaction.atomic
def remove(*, actor: Actor, endpoint: Endpoint) -> None:
    """Its key goes, its runs' results stay, and a run that still needs it pauses until it is added again."""
    _locked(actor, endpoint)
    Endpoint.objects.filter(pk=endpoint.pk).update(registered=False, removed=True, sealed_key="")
    audit.record(actor, "endpoint.removed", endpoint)


def sealed_key_for(address: str, api_key: str | None, was: Endpoint | None) -> str:
    """The key that is given, or with None the stored one."""
    if api_key is not None or was is None:
        return keys.seal(addresses.clean_key(api_key or ""))
    if was.sealed_key and addresses.origin(address) != addresses.origin(was.base_url):
        raise Invalid(
            {"api_key": "The stored key is never sent to a new address. Enter a key, or remove it."}
        )
    return was.sealed_key


def differences(was: Endpoint, endpoint: Endpoint) -> list[str]:
    return [name for name in (*SETTINGS, "sealed_key") if getattr(endpoint, name) != getattr(was, name)]


def _locked(actor: Actor, endpoint: Endpoint) -> Endpoint:
    require(actor, Permission.MANAGE_ENDPOINTS)
    endpoint = Endpoint.objects.select_for_update(no_key=True).get(pk=endpoint.pk)
    if endpoint.removed:
        raise Refusal("This endpoint has been removed.")
    return endpoint


def _clean(endpoint: Endpoint) -> None:
    endpoint.base_url = addresses.clean_address(endpoint.base_url, whole=endpoint.described)
    endpoint.model = endpoint.model.strip()
    endpoint.name = endpoint.name.strip() or endpoint.model
    endpoint.currency = endpoint.currency.strip().upper()
    if not re.fullmatch("([A-Z]{3})?", endpoint.currency):
        raise Invalid({"currency": "Give a code of three letters, such as USD, EUR or GBP."})
    key = ""
    # A key that can no longer be read must not stand in the way of other changes.
    with suppress(Refusal):
        key = keys.unseal(endpoint.sealed_key)
    extras.clean(endpoint, key)
    bodies.clean(endpoint, key)
    try:
        endpoint.clean_fields()
    except ValidationError as error:
        raise Invalid({field: " ".join(faults) for field, faults in error.message_dict.items()}) from None
    if endpoint.name == BASELINE_MODEL:
        raise Invalid({"name": "This name is kept for the built-in baseline."})
    prices = {"input_price": endpoint.input_price, "output_price": endpoint.output_price}
    # NaN passes every range check.
    numbers = {**prices, "max_temperature": endpoint.max_temperature}
    if wrong := [name for name, number in numbers.items() if number != number]:
        raise Invalid({wrong[0]: "Enter a number."})
    if len(missing := [name for name, price in prices.items() if price is None]) == 1:
        raise Invalid({missing[0]: "Give both prices, or neither."})


def _with_address(settings: dict[str, Any]) -> dict[str, Any]:
    """A described endpoint's `url` is kept where any other's address is."""
    address = {"base_url": settings["url"]} if settings.get("url") else {}
    return {name: value for name, value in settings.items() if name != "url"} | address


def _check_description(settings: dict[str, Any], preset: str) -> None:
    if preset or settings.get("base_url"):
        raise Invalid({"url": "A chatbot with its own API has a url, and no base_url or preset."})
    if missing := [name for name in ("name", "url", "body", "reply") if settings.get(name) is None]:
        raise Invalid(dict.fromkeys(missing, "A chatbot with its own API needs this."))


def _keep_history(was: Endpoint, endpoint: Endpoint) -> None:
    """A conversation that is under way would lose its earlier turns, or be told them twice."""
    ways = [(each.keeps_history, each.makes_session, each.sends_session) for each in (was, endpoint)]
    if ways[0] != ways[1] and (
        runs := [run for run in queries.runs_needing(was) if _needs(run, was, endpoint)]
    ):
        why = f"Run {runs[0].pk} still needs it to keep history and sessions as it did."
        raise Invalid({"body": f"{why} Register another endpoint."})


def _needs(run: Run, was: Endpoint, endpoint: Endpoint) -> bool:
    """A run was checked against who keeps the history. Its sessions matter once it has had a reply."""
    replied = run.calls.filter(endpoint=was, outcome=Outcome.OK)
    return was.keeps_history != endpoint.keeps_history or replied.exists()


def _keep_currency(was: Endpoint, endpoint: Endpoint) -> None:
    """What runs have cost is in their endpoints' currencies. One that had no name can be given it."""
    if endpoint.currency == was.currency or not was.currency:
        return
    if not (endpoint.currency or endpoint.charges):
        endpoint.currency = was.currency
    elif Call.objects.filter(condition__endpoint=was, cost__gt=0).exists():
        raise Invalid({"currency": f"Runs hold its costs in {was.currency}. Give its prices in that."})


def _save(endpoint: Endpoint) -> None:
    try:
        endpoint.save()
    except IntegrityError:
        raise Invalid({"name": "Another endpoint has this name."}) from None


def _rename(was: Endpoint, name: str) -> None:
    """Results go by their endpoint's name, so the model's from run files and removed endpoints follow."""
    unregistered = Endpoint.objects.filter(registered=False)
    if unregistered.filter(name=name, conditions__isnull=False).exclude(model=was.model).exists():
        raise Invalid({"name": "Runs hold results of another model under this name."})
    unregistered.filter(name=was.name, model=was.model).update(name=name)


def _has_replied(endpoint: Endpoint) -> bool:
    calls = Call.objects.filter(condition__endpoint=endpoint)
    return calls.exclude(outcome__in=[Outcome.PENDING, Outcome.FAILED]).exists()
