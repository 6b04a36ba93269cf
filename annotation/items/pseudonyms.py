"""Who is who in a study's download of votes. A release deals other pseudonyms, and keeps no list of them."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation import blinding
from annotation.models import Adjudication, Auditor, Rating, Study
from clinquorum.core import audit
from clinquorum.core.access import Actor, Request, allow, require
from clinquorum.core.roles import Permission


def pseudonym(auditor_id: int) -> str:
    return f"auditor-{auditor_id}"


def reveal(actor: Actor, study: Study) -> dict[str, Auditor]:
    """Those who are in this admin's own download, which leaves out what blinding hides from them."""
    require(actor, Permission.MANAGE_STUDIES)
    items = blinding.visible_items(actor, study)
    rated = Rating.objects.counted().filter(item__in=items).values("auditor")
    decided = Adjudication.objects.filter(item__in=items).values("auditor")
    found = Auditor.objects.filter(Q(pk__in=rated) | Q(pk__in=decided)).select_related("user").order_by("id")
    audit.record(actor, "study.pseudonyms_read", study)
    return {pseudonym(auditor.pk): auditor for auditor in found}


@allow(Permission.MANAGE_STUDIES)
def pseudonyms(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    people = reveal(request.user, study).items()
    return render(request, "studies/pseudonyms.html", {"study": study, "people": people})
