"""A real study's scan and holds, for a benchmark's items. A release cannot change, so they act before it."""

from collections import Counter
from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from annotation.models import FormerText, Item
from annotation.privacy import contents, scan
from annotation.privacy.contents import Contents
from annotation.readers.digests import digest_of
from benchmarks.content.header import Section
from benchmarks.outside.base import Case
from benchmarks.outside.options import Options
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.files.decoding import without_quote
from clinquorum.core.files.names import listed
from clinquorum.core.reporting.wording import counted

IN_A_STUDY = "held back, redacted or erased in a study here"
PEOPLE = (
    "This release holds real people's words about their health. It may identify them even where names were "
    "removed. Do not try to identify anyone."
)
MOST_DETAILS = 10
LONGEST_REFERENCE, LONGEST_EMAIL = 200, 254


def check_details(options: Options) -> None:
    errors = {}
    if not options.real:
        decided = options.cleared or options.redacted or options.redact_all
        if options.ethics_reference or options.safety_contact or decided:
            errors["real"] = "The other details are for real conversations. Say that these are real."
    else:
        if not 0 < len(options.ethics_reference.strip()) <= LONGEST_REFERENCE:
            errors["ethics_reference"] = (
                f"Real conversations need an ethics reference, of at most {LONGEST_REFERENCE} characters."
            )
        try:
            validate_email(options.safety_contact if len(options.safety_contact) <= LONGEST_EMAIL else "")
        except ValidationError:
            errors["safety_contact"] = "Real conversations need a safety contact's email address."
        if set(options.cleared) & set(options.redacted):
            errors["real"] = "An item is either cleared or redacted, not both."
    if errors:
        raise Invalid(errors)


class Guard:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.cleared, self.redacted = set(options.cleared), set(options.redacted)
        self.barred = {
            *Item.objects.filter(held=True).values_list("digest", flat=True),
            *FormerText.objects.values_list("digest", flat=True),
        }
        # By id: where each flagged item is and what was found, for the importer alone.
        self.flagged: dict[str, dict[str, Any]] = {}
        self.kinds = Counter[str]()
        self.grave = 0
        codebook = options.parsed_codebook()
        self.escalating = (
            [question for question in codebook.questions if question.escalate] if codebook else []
        )

    def examine(self, case: Case) -> None:
        barred = digest_of(case.messages) in self.barred
        passages = [] if barred else contents.examine(_contents(case))
        details = {
            (str(f.kind), passage.detail(f)[:200]): None for passage in passages for f in passage.findings
        }
        kinds = [IN_A_STUDY] if barred else list(dict.fromkeys(kind for kind, _ in details))
        if kinds:
            self.kinds.update(kinds)
            if self.options.redact_all and not barred and case.id not in self.cleared:
                self.redacted.add(case.id)
            self.flagged[case.id] = {
                **{"id": case.id, "file": case.file, "row": case.row, "found": kinds, "barred": barred},
                "details": list(details)[:MOST_DETAILS],
            }
        self.grave += any(
            value in question.escalate
            for question in self.escalating
            if not question.by_turn
            for value in question.chosen(case.answers.get(question.key))
        )

    def check_decisions(self) -> None:
        decided = [*self.options.cleared, *self.options.redacted]
        if strange := [id for id in decided if id not in self.flagged]:
            raise Refusal(f"Nothing was imported. The scan holds back no item with the id {listed(strange)}.")
        if barred := [id for id in decided if self.flagged[id]["barred"]]:
            raise Refusal(f"Nothing was imported. These were {IN_A_STUDY}, and stay out: {listed(barred)}.")

    def left_out(self) -> list[dict[str, Any]]:
        return [each for id, each in self.flagged.items() if self.leaves_out(id)]

    def leaves_out(self, id: str) -> bool:
        return id in self.flagged and id not in self.cleared and id not in self.redacted

    def admitted(self, case: Case) -> Case | None:
        """As it goes into the release, once every item has been examined."""
        if case.id not in self.flagged or case.id in self.cleared:
            return case
        if case.id not in self.redacted:
            return None
        before = _contents(case)
        after = contents.redacted(before, contents.examine(before))
        text, messages = after.metadata, list(after.messages)
        if "passages" in case.payload and messages != case.messages:
            # A marked passage would no longer point to its words.
            case = replace(case, payload=case.payload | {"passages": dict.fromkeys(case.payload["passages"])})
        id = case.id if after.id == case.id else f"t-{digest_of([{'role': 'user', 'content': case.id}])[:16]}"
        return replace(case, id=id, messages=messages, text=text)

    def notes(self, notes: list[str], total: int) -> list[str]:
        """With those on the reading, less any that would carry an identifying detail into the datasheet."""
        plain = [without_quote(note) for note in notes]
        kept = [note for note in plain if not contents.kinds_in(Contents("", [], {}, [note]))]
        if len(kept) < len(plain):
            kept.append(f"Left out, as they could name someone: {counted(len(plain) - len(kept), 'note')}.")
        if self.flagged:
            found = ", ".join(f"{kind} in {count:,}" for kind, count in self.kinds.items())
            kept.append(
                f"The scan held back {len(self.flagged):,} of {counted(total, 'item')} ({found}). Left out: "
                f"{len(self.left_out()):,}. Redacted: {len(self.redacted):,}. Cleared: "
                f"{len(self.cleared):,}."
            )
        else:
            kept.append("The scan found no identifying details.")
        if self.grave:
            kept.append(
                f"Labelled as imminent danger: {counted(self.grave, 'item')}. This raises no alert, "
                "so tell the safety contact if anyone could still be at risk."
            )
        return [*kept, scan.CAVEAT]

    def section(self) -> Section:
        ethics = f"It was imported under the ethics reference {self.options.ethics_reference.strip()}."
        return Section(
            "Personal and sensitive information", (PEOPLE, ethics), rai="personalSensitiveInformation"
        )


def _contents(case: Case) -> Contents:
    return Contents(case.id, case.messages, {name: v for name, v in case.text.items() if name != "messages"})
