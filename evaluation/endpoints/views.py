import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from clinquorum.core import shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.forms import refusals_on
from clinquorum.core.roles import Permission
from evaluation.endpoints import actions, addresses, examples, keys, listing, queries, streams, trial
from evaluation.endpoints.bot_form import OWN_API, BotForm, ExampleForm
from evaluation.endpoints.forms import EndpointForm
from evaluation.endpoints.presets import PRESETS
from evaluation.models import Endpoint, Run

# What a test can offer to set, by its label.
OFFERED = {"reply": "Reply", "session": "Session", "stream": "Parts", "stream_end": "Last part"}


@allow(Permission.MANAGE_ENDPOINTS)
def endpoints(request: Request) -> HttpResponse:
    if request.method == "POST" and request.POST.get("test", "").isdecimal():
        if (found := _found(request, int(request.POST["test"][:18]))).registered:
            return _test(request, found)
        return redirect("endpoints")
    return render(request, "endpoints/list.html", {"endpoints": queries.registered()})


@allow(Permission.MANAGE_ENDPOINTS)
@sensitive_post_parameters()
def endpoint(request: Request, endpoint_id: int | None = None) -> HttpResponse:
    if request.method != "POST":
        was = None if endpoint_id is None else get_object_or_404(queries.registered(), pk=endpoint_id)
        return _page(request, _form(request, None, was), was)
    if "list_models" in request.POST:
        return _models(request, endpoint_id)
    if "example" in request.POST and endpoint_id is None:
        return _from_example(request)
    if "use" in request.POST and endpoint_id is not None:
        return _use(request, endpoint_id)
    saved = None
    with transaction.atomic():
        was = None if endpoint_id is None else _found(request, endpoint_id, lock=True)
        if was and was.removed:
            return redirect("endpoints")
        if was and "remove" in request.POST:
            return _remove(request, was)
        if (form := _form(request, request.POST, was)).is_valid():
            with refusals_on(form):
                if was:
                    saved = actions.change(actor=request.user, endpoint=was, **form.settings())
                else:
                    # Of a preset, what the form has no field for.
                    unseen = {"schema_limits": form.initial.get("schema_limits", True)}
                    saved = actions.register(actor=request.user, **unseen, **form.settings())
    if saved:
        return _tell(request, form, was, saved)
    if request.POST.get("api_key") and "api_key" not in form.errors:
        form.add_error("api_key", "Enter the key again: it is never put back in a page.")
    stored = ""
    with suppress(Refusal):
        stored = keys.unseal(was.sealed_key) if was else ""
    form.hide_keys(stored)
    return _page(request, form, was)


def _form(request: Request, data: Any, was: Endpoint | None) -> EndpointForm:
    described = was.described if was else request.GET.get("preset") == OWN_API
    return BotForm(data, was) if described else EndpointForm(data, was, _preset(request))


def _from_example(request: Request) -> HttpResponse:
    """The example is never put back in the page, since it may hold the key."""
    found = None
    if (form := ExampleForm(request.POST)).is_valid():
        with refusals_on(form):
            found = examples.settings_in(form.cleaned_data["example"])
            messages.success(request, "The form is filled in. Add a name and the key, and check the rest.")
    form.data = {}
    return _page(request, BotForm(None, None, found), None, example=None if found else form)


def _use(request: Request, endpoint_id: int) -> HttpResponse:
    """Take up what a test offered, and test again."""
    offer = streams.decoded(request.POST["use"])
    chosen = {name: str(offer[name]) for name in OFFERED if isinstance(offer, dict) and name in offer}
    try:
        with transaction.atomic():
            if (was := _found(request, endpoint_id, lock=True)).removed:
                return redirect("endpoints")
            shown.require(request.POST.get(shown.FIELD), _tested(was))
            saved = actions.change(actor=request.user, endpoint=was, **chosen)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("endpoint", endpoint_id)
    return _test(request, saved)


def _tested(endpoint: Endpoint) -> shown.Facts:
    paths = {label: getattr(endpoint, name) for name, label in OFFERED.items()}
    return {"Address": endpoint.base_url, "What to send": json.dumps(endpoint.body, sort_keys=True), **paths}


def _preset(request: Request) -> str:
    return name if (name := request.GET.get("preset", "")) in PRESETS else ""


def _models(request: Request, endpoint_id: int | None) -> HttpResponse:
    """A part of the page, so that a key that has been typed stays in its field."""
    was = None if endpoint_id is None else get_object_or_404(queries.registered(), pk=endpoint_id)
    form, context = EndpointForm(request.POST, was, _preset(request)), dict[str, object]()
    try:
        if faults := [form.errors[name][0] for name in listing.SETTINGS if name in form.errors]:
            raise Refusal("Give the address first." if "base_url" in form.errors else str(faults[0]))
        typed = {name: form.cleaned_data[name] for name in listing.SETTINGS}
        context["models"] = listing.models_at(actor=request.user, api_key=form.typed_key(), was=was, **typed)
    except Refusal as refusal:
        context["fault"] = " ".join(refusal.errors.values()) if isinstance(refusal, Invalid) else refusal
    return render(request, "endpoints/models.html", context)


def _found(request: Request, endpoint_id: int, *, lock: bool = False) -> Endpoint:
    """For a form, whose page may be older than the endpoint's removal."""
    known = Endpoint.objects.filter(Q(registered=True) | Q(removed=True))
    found = get_object_or_404(known.select_for_update(no_key=True) if lock else known, pk=endpoint_id)
    if found.removed:
        messages.error(request, f"{found.name} has been removed, so nothing was done.")
    return found


def _page(request: Request, form: EndpointForm, was: Endpoint | None, **more: object) -> HttpResponse:
    context: dict[str, object] = {"form": form, "endpoint": was, "parts": form.parts()}
    if isinstance(form, BotForm):
        context |= {"own": True, "example": None if was or form.is_bound else ExampleForm(), **more}
    context |= {"presets": PRESETS, "preset": PRESETS.get(_preset(request))}
    if was:
        needing = queries.runs_needing(was)
        context |= {"needing": needing, "removal": shown.stamp(_removal(was, needing))}
    return render(request, "endpoints/form.html", context)


def _removal(endpoint: Endpoint, needing: Sequence[Run]) -> shown.Facts:
    return {"Name": endpoint.name, "Runs that need it": ", ".join(str(run.pk) for run in needing)}


def _remove(request: Request, was: Endpoint) -> HttpResponse:
    try:
        shown.require(request.POST.get(shown.FIELD), _removal(was, queries.runs_needing(was)))
    except shown.Changed as changed:
        messages.error(request, changed.for_a_page)
        return _page(request, _form(request, None, was), was)
    actions.remove(actor=request.user, endpoint=was)
    messages.success(request, f"{was.name} has been removed, and its key deleted.")
    return redirect("endpoints")


def _tell(request: Request, form: EndpointForm, was: Endpoint | None, saved: Endpoint) -> HttpResponse:
    changed, testing = was is None or bool(actions.differences(was, saved)), "test" in request.POST
    if changed and (saved.described or not testing):
        messages.success(request, f"{saved.name} is saved.")
    elif not testing:
        messages.info(request, "Nothing has changed.")
    if form.cleaned_data["approved_for_real"] and not saved.approved_for_real:
        messages.warning(request, "Its address is new, so it must be approved for real conversations again.")
    if saved.base_url.lower().startswith("http:") and not addresses.is_local(saved.base_url):
        messages.warning(
            request, "Its address is not https, so the key and conversations travel unencrypted."
        )
    return _test(request, saved, "is saved, and " * changed) if testing else redirect("endpoints")


def _test(request: Request, endpoint: Endpoint, saved: str = "") -> HttpResponse:
    result = trial.try_out(actor=request.user, endpoint=endpoint)
    if endpoint.described:
        context = {
            "endpoint": endpoint,
            "trial": result,
            "stamp": shown.stamp(_tested(endpoint)),
            "offers": [(each, json.dumps(each.settings)) for each in result.suggestions],
            "turns": [(turn, _as_text(**turn.request)) for turn in result.turns],
        }
        return render(request, "endpoints/tested.html", context)
    level, finding = (messages.SUCCESS, "works") if result.works else (messages.ERROR, "did not work")
    messages.add_message(request, level, " ".join([f"{endpoint.name} {saved}{finding}.", *result.lines]))
    return redirect("endpoints")


def _as_text(url: str, headers: dict[str, str], query: dict[str, str], body: Any) -> str:
    address = f"{url}?{urlencode(query, safe='{}')}" if query else url
    lines = [f"POST {address}", *(f"{name}: {value}" for name, value in headers.items())]
    return "\n".join([*lines, "", json.dumps(body, indent=2, ensure_ascii=False)])
