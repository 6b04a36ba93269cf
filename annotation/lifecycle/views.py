from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.consensus.terms import Stage
from annotation.lifecycle import deleting, states
from annotation.models import Study
from clinquorum.core import pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.roles import Permission


@allow(Permission.MANAGE_STUDIES)
def state(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    if request.method == "POST":
        try:
            to, stamp = request.POST.get("to", ""), request.POST.get(shown.FIELD)
            states.change(actor=request.user, study=study, to=to, stamp=stamp)
            return redirect("study_state", slug)
        except Refusal as refusal:
            messages.error(request, str(refusal))
    context = {
        "study": study,
        "moves": states.MOVES[study.state].items(),
        "shown": shown.stamp(states.facts(study)),
        "open_ratings": states.open_ratings(study).values("auditor").distinct().count(),
        "unfinished": study.items.for_progress().exclude(stage=Stage.DONE).count(),
        "stays": deleting.why_it_stays(study),
    }
    return render(request, "studies/life.html", context)


@allow(Permission.MANAGE_STUDIES)
def delete(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    if request.method == "POST":
        try:
            if request.POST.get("slug", "").strip() != study.slug:
                raise Refusal(f"Nothing was deleted. To delete this study, type its short name: {study.slug}")
            gone = deleting.delete(actor=request.user, study=study, stamp=request.POST.get(shown.FIELD))
            messages.success(request, f"“{study.title}” is {'deleted' if gone else 'being deleted'}.")
            return redirect("home")
        except Refusal as refusal:
            messages.error(request, str(refusal))
    facts = deleting.facts(study)
    context = {
        "study": study,
        "stays": deleting.why_it_stays(study),
        "items": facts["Items"],
        "drafts": facts["Unfinished drafts"],
        "shown": shown.stamp(facts),
    }
    return render(request, "studies/delete.html", context)


@allow(Permission.READ_REPORTS)
def archived(request: Request) -> HttpResponse:
    studies = Study.objects.exclude(pk__in=Study.objects.listed()).order_by("-stopped_at", "-id")
    return render(request, "studies/archived.html", {"page": pages.paged(request, studies)})
