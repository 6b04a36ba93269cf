from collections.abc import Sequence
from contextlib import suppress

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
from evaluation.endpoints import actions, addresses, keys, listing, queries, trial
from evaluation.endpoints.forms import EndpointForm
from evaluation.endpoints.presets import PRESETS
from evaluation.models import Endpoint, Run


@allow(Permission.MANAGE_ENDPOINTS)
def endpoints(request: Request) -> HttpResponse:
    if request.method == "POST" and request.POST.get("test", "").isdecimal():
        if (found := _found(request, int(request.POST["test"][:18]))).registered:
            _test(request, found)
        return redirect("endpoints")
    return render(request, "endpoints/list.html", {"endpoints": queries.registered()})


@allow(Permission.MANAGE_ENDPOINTS)
@sensitive_post_parameters()
def endpoint(request: Request, endpoint_id: int | None = None) -> HttpResponse:
    if request.method != "POST":
        was = None if endpoint_id is None else get_object_or_404(queries.registered(), pk=endpoint_id)
        return _page(request, EndpointForm(None, was, _preset(request)), was)
    if "list_models" in request.POST:
        return _models(request, endpoint_id)
    saved = None
    with transaction.atomic():
        was = None if endpoint_id is None else _found(request, endpoint_id, lock=True)
        if was and was.removed:
            return redirect("endpoints")
        if was and "remove" in request.POST:
            return _remove(request, was)
        if (form := EndpointForm(request.POST, was, _preset(request))).is_valid():
            with refusals_on(form):
                if was:
                    saved = actions.change(actor=request.user, endpoint=was, **form.settings())
                else:
                    # Of a preset, what the form has no field for.
                    unseen = {"schema_limits": form.initial.get("schema_limits", True)}
                    saved = actions.register(actor=request.user, **unseen, **form.settings())
    if saved:
        _tell(request, form, was, saved)
        return redirect("endpoints")
    if request.POST.get("api_key") and "api_key" not in form.errors:
        form.add_error("api_key", "Enter the key again: it is never put back in a page.")
    stored = ""
    with suppress(Refusal):
        stored = keys.unseal(was.sealed_key) if was else ""
    form.hide_keys(stored)
    return _page(request, form, was)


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


def _page(request: Request, form: EndpointForm, was: Endpoint | None) -> HttpResponse:
    context: dict[str, object] = {"form": form, "endpoint": was, "parts": form.parts()}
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
        return _page(request, EndpointForm(None, was), was)
    actions.remove(actor=request.user, endpoint=was)
    messages.success(request, f"{was.name} has been removed, and its key deleted.")
    return redirect("endpoints")


def _tell(request: Request, form: EndpointForm, was: Endpoint | None, saved: Endpoint) -> None:
    changed = was is None or bool(actions.differences(was, saved))
    if "test" in request.POST:
        _test(request, saved, "is saved, and " * changed)
    elif changed:
        messages.success(request, f"{saved.name} is saved.")
    else:
        messages.info(request, "Nothing has changed.")
    if form.cleaned_data["approved_for_real"] and not saved.approved_for_real:
        messages.warning(request, "Its address is new, so it must be approved for real conversations again.")
    if saved.base_url.lower().startswith("http:") and not addresses.is_local(saved.base_url):
        messages.warning(
            request, "Its address is not https, so the key and conversations travel unencrypted."
        )


def _test(request: Request, endpoint: Endpoint, saved: str = "") -> None:
    result = trial.try_out(actor=request.user, endpoint=endpoint)
    level, finding = (messages.SUCCESS, "works") if result.works else (messages.ERROR, "did not work")
    messages.add_message(request, level, " ".join([f"{endpoint.name} {saved}{finding}.", *result.lines]))
