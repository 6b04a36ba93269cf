"""What the pages of audits and screenings share."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from clinquorum.core import shown
from clinquorum.core.access import Request
from evaluation.clinician_checks import studies


def try_again(request: Request, sent: studies.Sent) -> HttpResponse:
    if not studies.fill_again(actor=request.user, sent=sent):
        messages.info(request, studies.NOT_FAILED)
    return redirect(request.path)


def filled_in(request: Request) -> bool:
    """Whether someone sent a page's form. If it cannot be carried out, it comes back with what they typed."""
    return shown.FIELD in request.POST
