"""The clinician's page on their part in a study. Until they are in, it asks for one step at a time."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.admission import gate
from annotation.admission.gate import Step
from annotation.exercises import practice
from annotation.models import Member
from annotation.onboarding import actions
from annotation.onboarding.forms import ConsentGivingForm, DeclarationForm
from annotation.panels.queries import membership_or_404
from annotation.queue import overview
from clinquorum.core import mail, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.forms import refusals_on
from clinquorum.core.roles import Permission


@allow(Permission.RATE)
def onboarding(request: Request, slug: str) -> HttpResponse:
    member = membership_or_404(request.user, slug)
    study, posted = member.study, request.POST.get("step")
    version = study.consent_form.version if study.consent_form else None
    consent = ConsentGivingForm(request.POST if posted == "consent" else None, initial={"version": version})
    declaration = DeclarationForm(request.POST if posted == "conflicts" else None, initial=_declared(member))

    if consent.is_valid():
        try:
            actions.give_consent(actor=request.user, study=study, version=consent.cleaned_data["version"])
        except Refusal as refusal:
            messages.warning(request, refusal.for_a_page)
        return redirect("onboarding", slug)
    if posted == "warning":
        try:
            actions.acknowledge_warning(actor=request.user, study=study, stamp=request.POST.get(shown.FIELD))
        except shown.Changed:
            messages.warning(request, "The content warning changed while you were reading it.")
        return redirect("onboarding", slug)
    if declaration.is_valid():
        with refusals_on(declaration):
            actions.declare(actor=request.user, study=study, conflicts=declaration.cleaned_data["conflicts"])
            messages.success(request, "Your declaration is saved.")
            return redirect("onboarding", slug)

    work = overview.work_in(member)
    context = {
        "study": study,
        "member": member,
        "work": work,
        "step": work.missing[0].name.lower() if work.missing else "",
        "stages": _stages(member, work.missing),
        "shown_warning": shown.stamp(actions.warning_facts(study)),
        "consent_form": consent,
        "declaration_form": declaration,
        "consents": member.consents.select_related("form").order_by("-form__version"),
        "attempt": practice.attempt_of(member) if study.asks_practice and member.rates else None,
        "reminders": work.gets_reminders and mail.enabled(),
    }
    return render(request, "onboarding/start.html", context)


def _declared(member: Member) -> dict[str, Any]:
    if not hasattr(member, "declaration"):
        return {}
    conflicts = member.declaration.conflicts
    return {"has_conflicts": "yes" if conflicts else "no", "conflicts": conflicts}


def _stages(member: Member, missing: list[Step]) -> list[dict[str, Any]]:
    study = member.study
    stages = (
        ("Consent", study.consent_form_id, {Step.CONSENT}),
        ("Content warning", study.content_warning, {Step.WARNING}),
        ("Interests", study.asks_conflicts, {Step.CONFLICTS}),
        ("Credential", study.needs_credential, {Step.CREDENTIAL, Step.VERIFICATION}),
        ("Practice", study.asks_practice and member.rates, gate.PRACTICE_STEPS),
    )
    return [
        {"label": label, "done": steps.isdisjoint(missing), "current": not steps.isdisjoint(missing[:1])}
        for label, asked, steps in stages
        if asked
    ]
