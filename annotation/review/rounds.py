"""What the review screen and the adjudication screen share: finding an item, and moving to the next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import retarget

from annotation import blinding
from annotation.admission import gate
from annotation.cases import casefile, settling
from annotation.cases.casefile import CaseFile
from annotation.codebooks.questionnaire import Questionnaire
from annotation.consensus.terms import Stage
from annotation.models import Adjudication, Item, Member, Revote, Unblinding
from annotation.panels.queries import membership_or_404
from annotation.queue import caps, interventions, overview, stalls
from annotation.ratings.views import nothing_to_do
from annotation.safety import alerts
from annotation.screens import fields
from annotation.screens.layout import about_item
from annotation.screens.responses import after_saving, again, leave, screen
from clinquorum.core.access import Request
from clinquorum.core.errors import Invalid, Refusal

Context = dict[str, Any]
REPEAT = "That answer was already saved, just as it is."


@dataclass(frozen=True)
class Round:
    stage: Stage
    # The screen's context, from the case, the answers typed so far, by cell, and the errors in them.
    draw: Callable[[Member, CaseFile, dict[str, Any], dict[str, str]], Context]
    # Stores what was posted, and says what was done.
    save: Callable[[Request, Member, int, dict[str, Any]], str]

    def first(self, request: Request, slug: str) -> HttpResponse:
        member = membership_or_404(request.user, slug)
        if gate.missing(member):
            return leave(request, reverse("onboarding", args=[slug]))
        if member.codebook_known_id:
            return leave(request, reverse("what_changed", args=[slug]))
        case = self._open_next(member)
        return (
            redirect(self._url(case))
            if case
            else nothing_to_do(request, member.study, round=self.stage.value)
        )

    def item(self, request: Request, slug: str, handle: UUID) -> HttpResponse:
        member = membership_or_404(request.user, slug)
        item = member.study.items.with_taken_out().filter(handle=handle).first()
        # It exists for those whom the round awaits, or once showed it to.
        shown = Unblinding.objects.filter(item=item, user=request.user, cause=self.stage.value)
        if item is None or not (shown.exists() or overview.awaiting(member, self.stage).filter(pk=item.pk)):
            raise Http404
        if gate.missing(member):
            return leave(request, reverse("onboarding", args=[slug]))
        if request.method == "POST":
            return self._post(request, member, item)
        if case := self._open(member, item):
            return screen(request, self._template(), self._context(member, case, {}, {}))
        messages.info(request, "That item no longer waits for you.")
        return redirect(self.stage.value, slug)

    def _post(self, request: Request, member: Member, item: Item) -> HttpResponse:
        cells = item.questionnaire(member.study).compared
        typed = fields.answers_in(request.POST, [cell.asked for cell in cells])
        try:
            if "recuse" in request.POST:
                notice = self._step_aside(request, member, item)
            else:
                notice = self.save(request, member, item.pk, typed)
                notice += _alerted(request, member, item, typed, "It")
        except Refusal as refusal:
            return self._not_stored(request, member, item, typed, refusal)
        return self._next(request, member, notice)

    def _step_aside(self, request: Request, member: Member, item: Item) -> str:
        anew = interventions.recuse(actor=request.user, study=member.study, item=item)
        notice = (
            "You stepped aside from that item." if anew else "You had already stepped aside from that item."
        )
        return notice + (" The answer that you had already saved stands." if self._own(member, item) else "")

    def _not_stored(
        self, request: Request, member: Member, item: Item, typed: Context, refusal: Refusal
    ) -> HttpResponse:
        """They stay on the item, with what they wrote."""
        reason = request.POST.get("reason", "")
        errors = refusal.errors if isinstance(refusal, Invalid) else {}
        said = refusal.for_a_page + _alerted(request, member, item, typed, "Your answer still")
        form = item.questionnaire(member.study)
        entered = _in_words(form, typed)
        if case := self._open(member, item):
            context = self._context(member, case, typed, errors)
            if context.get("step") != request.POST.get("step"):
                # What they chose to propose is no answer to a colleague's proposal.
                context = {**self._context(member, case, {}, {}), "entered": entered}
            context |= {
                "reason": reason,
                "unclear": request.POST.getlist("unclear"),
                "refusal": "" if errors else said,
            }
            return again(request, self._template(), self._template("_answers"), context)
        context = {
            "refusal": said,
            "entered": entered,
            "reason": reason,
            "held": item.held or item.taken_out or member.study.is_closed,
            "next_url": reverse(self.stage.value, args=[member.study.slug]),
        }
        if own := self._own(member, item):
            context["stands"] = _in_words(form, form.flat(form.codebook.from_stored(own.answers)))
            context["standing_reason"] = own.texts.get("reason")
        if request.htmx:
            return retarget(render(request, "screens/not_stored.html", context), "#not-stored")
        return render(request, "screens/not_stored_page.html", context)

    def _own(self, member: Member, item: Item) -> Revote | Adjudication | None:
        """What they have saved in this round."""
        (case,) = casefile.load(member.study, [item])
        rows: Sequence[Revote | Adjudication] = (
            case.revotes if self.stage is Stage.REVIEW else case.adjudications
        )
        own = [row for row in rows if row.auditor_id == member.auditor_id and case.of_this_round(row)]
        return own[-1] if own else None

    def _next(self, request: Request, member: Member, notice: str) -> HttpResponse:
        case = self._open_next(member)
        if case is None:
            url = reverse(self.stage.value, args=[member.study.slug])
            return after_saving(
                request,
                url,
                lambda: nothing_to_do(request, member.study, round=self.stage.value, notice=notice),
            )
        context = {**self._context(member, case, {}, {}), "notice": notice}
        return after_saving(request, self._url(case), lambda: screen(request, self._template(), context))

    def _open_next(self, member: Member) -> CaseFile | None:
        if caps.reached(member):
            return None
        cases = (self._open(member, item) for item in list(overview.awaiting(member, self.stage)[:20]))
        return next(filter(None, cases), None)

    @transaction.atomic
    def _open(self, member: Member, item: Item) -> CaseFile | None:
        """Under the item's lock, so that no correction slips in between seeing answers and its record."""
        case = casefile.lock(member.study, item.pk)
        if blinding.open_round(member.auditor, case, self.stage):
            return case
        settling.settle(member.study, [case.item])
        return None

    def _context(self, member: Member, case: CaseFile, typed: Context, errors: dict[str, str]) -> Context:
        drawn = self.draw(member, case, typed, errors)
        return {
            "study": member.study,
            "questions": list(
                {row.cell.question.key: row.cell.question for row in drawn["rows"] if not row.fixed}.values()
            ),
            "heading": self.stage.capitalize(),
            "url": self._url(case),
            "handle": case.item.handle,
            "left": overview.awaiting(member, self.stage).count(),
            "would_stall": stalls.would_stall(member.study, case.item, member.auditor_id),
            "errors": errors,
            **about_item(member.study, case.item),
            **drawn,
        }

    def _url(self, case: CaseFile) -> str:
        return reverse(f"{self.stage}_item", args=[case.study.slug, case.item.handle])

    def _template(self, part: str = "") -> str:
        return f"screens/{self.stage}{part}.html"


def _alerted(request: Request, member: Member, item: Item, typed: Context, subject: str) -> str:
    grave = alerts.calls_for_alert(member.study, item.questionnaire(member.study).nest(typed))
    return alerts.notice(request.user, item, subject) if grave else ""


def _in_words(form: Questionnaire, answers: Mapping[str, Any]) -> list[str]:
    given = [(cell.asked, answers[key]) for key, cell in form.cells.items() if key in answers]
    return [f"{q.label}: {fields.DIFFER if value is None else q.label_of(value)}" for q, value in given]
