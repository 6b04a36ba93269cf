from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.auditors import actions, queries
from annotation.auditors.forms import REGISTRATION, ProfileForm
from annotation.models import Auditor, Study
from annotation.panels.queries import memberships
from clinquorum.core.access import Request, allow
from clinquorum.core.roles import Permission


@allow(Permission.RATE)
def profile(request: Request) -> HttpResponse:
    auditor = Auditor.objects.filter(user=request.user).first() or Auditor(user=request.user)
    stored = queries.profile_of(auditor)
    form = ProfileForm(request.POST or None, profile=stored)
    if form.is_valid():
        registration = form.cleaned_data[REGISTRATION]
        if actions.save_profile(actor=request.user, answers=form.answers(), registration=registration):
            messages.success(request, "Your profile is saved.")
        else:
            messages.info(request, "Your profile already said this, so nothing was changed.")
        # A study that asked for their credential has the next step.
        asking = memberships(request.user).filter(study__slug=request.GET.get("study", "")).first()
        return redirect("onboarding", asking.study.slug) if asking else redirect("profile")
    otherwise = memberships(request.user).exclude(specialty=auditor.specialty).order_by("id")
    context = {"form": form, "auditor": auditor, "profile": stored, "otherwise": otherwise}
    return render(request, "auditors/profile.html", context)


@allow(Permission.MANAGE_PEOPLE)
@require_POST
def credential(request: Request, slug: str, auditor_id: int) -> HttpResponse:
    get_object_or_404(Study, slug=slug)
    auditor = get_object_or_404(Auditor, pk=auditor_id)
    credential, registration = request.POST.get("credential", ""), request.POST.get("registration", "")
    if "withdraw" in request.POST:
        seen = (credential, registration) if credential else None
        changed = actions.withdraw_verification(actor=request.user, auditor=auditor, seen=seen)
        state = "is no longer" if changed else "was already not"
    else:
        changed = actions.verify_credential(
            actor=request.user, auditor=auditor, credential=credential, registration=registration
        )
        state = "is" if changed else "was already"
    say = messages.success if changed else messages.info
    say(request, f"The credential of {auditor} {state} marked as verified.")
    return redirect(reverse("composition", args=[slug], query={"checking": 1}, fragment="credentials"))
