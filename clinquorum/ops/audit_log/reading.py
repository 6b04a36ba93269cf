"""Audit events as sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any

from django.utils.html import format_html, format_html_join

from clinquorum.core.models import AuditEvent
from clinquorum.core.reporting.wording import counted, listed
from clinquorum.ops.audit_log import names
from clinquorum.ops.audit_log.names import Namer, Reference, Words
from clinquorum.ops.audit_log.sentences import SENTENCES

NO_ONE = Words("The system")
# Details that hold the id of a row of that kind.
ROWS = ("study", "user", "auditor", "release")


@dataclass(frozen=True)
class Entry:
    event: AuditEvent
    words: list[Words]
    study: str
    # The ids and counts as they are stored, unless they could unblind the reader.
    stored: str

    @property
    def sentence(self) -> str:
        return "".join(each.text for each in self.words)

    @property
    def html(self) -> str:
        return format_html_join("", "{}", ((_html(each),) for each in self.words))


def entries(namer: Namer, events: Sequence[AuditEvent]) -> list[Entry]:
    references = [_references(event) for event in events]
    found = namer.look_up(each for known in references for each in known.values())
    return [
        _entry(namer, event, {key: found.get(row) or names.unnamed(row[0]) for key, row in known.items()})
        for event, known in zip(events, references, strict=True)
    ]


def kind_in_words(action: str) -> str:
    return action.replace("_", " ").replace(".", ": ").capitalize()


def _html(words: Words) -> str:
    return format_html('<a href="{}" dir="auto">{}</a>', words.url, words.text) if words.url else words.text


def _references(event: AuditEvent) -> dict[str, Reference]:
    target = (event.target_kind, event.target_id)
    known = {kind: (kind, str(event.details[kind])) for kind in ROWS if type(event.details.get(kind)) is int}
    return {"it": target, **({"study": target} if event.target_kind == "study" else {}), **known}


def _entry(namer: Namer, event: AuditEvent, named: dict[str, Words]) -> Entry:
    who = names.person(event.actor) if event.actor else NO_ONE
    try:
        deed = list(_filled(SENTENCES[event.action], event.details, named))
    except KeyError:
        # A kind that has no sentence, or an event from before its kind had that detail.
        deed = [Words("did this to "), named["it"], Words(f": “{kind_in_words(event.action)}”")]
    study = named["study"].text.removeprefix("“").removesuffix("”") if "study" in named else ""
    return Entry(event, [who, Words(" "), *deed, Words(".")], study, _stored(namer, event))


def _filled(sentence: str, details: dict[str, Any], named: dict[str, Words]) -> Iterator[Words]:
    for text, field, form, _ in Formatter().parse(sentence):
        yield Words(text)
        if field:
            yield named.get(field) or Words(_detail(details[field], form or ""))


def _detail(value: Any, form: str) -> str:
    if "|" in form:
        return form.split("|")[bool(value)]
    if form:
        return counted(len(value) if isinstance(value, list) else value, form)
    if isinstance(value, list):
        return listed([str(each).replace("_", " ") for each in value]) or "none"
    return str(value)


def _stored(namer: Namer, event: AuditEvent) -> str:
    _, study = _references(event).get("study", ("", "0"))
    checked = event.target_kind == "run" and event.target_id in namer.checked_runs
    if checked or int(study) in namer.panels:
        return ""
    return "; ".join(
        f"{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in [(event.target_kind, event.target_id), *event.details.items()]
    )
