import json

from allauth.account.forms import ReauthenticateForm
from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.core.serializers.json import DjangoJSONEncoder
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation.models import Auditor, Study
from clinquorum.core import signin, single_sign_on
from clinquorum.core.access import Request, allow
from clinquorum.core.forms import refusals_on
from clinquorum.core.models import User
from clinquorum.core.pages import download, paged
from clinquorum.core.roles import Permission
from clinquorum.ops.withdrawal import actions
from clinquorum.ops.withdrawal.record import record_of


class SureForm(forms.Form):
    sure = forms.BooleanField(label="I have read what stays, and know that this cannot be undone")


class OwnForm(ReauthenticateForm):
    sure = SureForm.base_fields["sure"]


class AdminForm(forms.Form):
    sure = forms.BooleanField(label="They have asked for this, and know what stays")


@allow(Permission.OWN_ACCOUNT)
def own_data(request: Request) -> HttpResponseBase:
    user = request.user
    if "download" in request.POST:
        return _copy(request, user)
    form: forms.Form | None = OwnForm(request.POST or None, user=user)
    if single_sign_on.without_password(request):
        form = SureForm(request.POST or None) if signin.just_signed_in(request) else None
    if form and form.is_valid():
        with refusals_on(form):
            actions.withdraw(actor=user, person=user)
            logout(request)
            return render(request, "withdrawal/done.html", {"former": user.pk})
    return render(
        request, "withdrawal/data.html", {"form": form, "own": True, "obstacle": actions.obstacle(user)}
    )


@allow(Permission.MANAGE_PEOPLE)
def person_data(request: Request, user_id: int) -> HttpResponseBase:
    if request.method == "POST" and User.objects.filter(pk=user_id).exclude(withdrawn_at=None).exists():
        return _too_late(request, back="people")
    user = get_object_or_404(User, pk=user_id, withdrawn_at=None)
    return redirect("own_data") if user == request.user else _for_another(request, user, back="people")


@allow(Permission.MANAGE_PEOPLE)
def rater_data(request: Request, auditor_id: int) -> HttpResponseBase:
    nameless = Auditor.objects.filter(pk=auditor_id, name__startswith=actions.NAMELESS)
    if request.method == "POST" and nameless.exists():
        return _too_late(request, back="imported_raters")
    auditor = get_object_or_404(actions.imported_raters(), pk=auditor_id)
    return _for_another(request, auditor, back="imported_raters")


@allow(Permission.MANAGE_PEOPLE)
def imported_raters(request: Request) -> HttpResponse:
    found = actions.imported_raters().filter(name__icontains=request.GET.get("q", ""))
    page = paged(request, found.order_by("name", "id"))
    rows = [(rater, Study.objects.filter(pk__in=rater.ratings.values("item__study"))) for rater in page]
    return render(request, "withdrawal/imported_raters.html", {"page": page, "rows": rows})


def _for_another(request: Request, person: User | Auditor, *, back: str) -> HttpResponseBase:
    if "download" in request.POST:
        return _copy(request, person)
    form = AdminForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            actions.withdraw(actor=request.user, person=person)
            # A message is stored in the session, so it does not name them.
            messages.success(request, "They have withdrawn, and their identity is erased.")
            return redirect(back)
    context = {"form": form, "person": person, "obstacle": actions.obstacle(person)}
    return render(request, "withdrawal/data.html", context)


def _too_late(request: Request, *, back: str) -> HttpResponse:
    messages.info(request, "Nothing was done, because this person had already withdrawn.")
    return redirect(back)


def _copy(request: Request, person: User | Auditor) -> HttpResponseBase:
    record = record_of(actor=request.user, person=person)
    text = json.dumps(record, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
    return download([text], filename="clinquorum-personal-data.json", content_type="application/json")
