"""Storing transcripts: all of an import, or none of it."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial

from annotation.cases import authorship, settling
from annotation.codebooks.questionnaire import roles_of
from annotation.conversations import openings
from annotation.importers import batches
from annotation.importers.reports import Faulty, Report
from annotation.importers.samples import Samples
from annotation.models import Conversation, ImportBatch, Item, Study
from annotation.models.item import SHUFFLE_BITS
from annotation.privacy import intake
from annotation.readers.cautions import Caution, cautions
from annotation.readers.digests import digest_of
from annotation.readers.rating_columns import is_numbering
from annotation.readers.records import Transcript
from clinquorum.core.access import Actor, require
from clinquorum.core.files.names import listed, quoted
from clinquorum.core.files.reading import Fault, Found, Reading
from clinquorum.core.reporting.wording import counted
from clinquorum.core.roles import Permission

Records = Iterable[Transcript | Fault]

CHUNK_ITEMS, CHUNK_CHARACTERS = 500, 2_000_000


@dataclass
class Sightings:
    """The transcripts that share a caution."""

    first: str
    count: int = 0
    names: dict[str, None] = field(default_factory=dict)

    def note(self, caution: Caution) -> str:
        names = f" ({listed(self.names)})" if self.names else ""
        where = "starting with" if self.count > 1 else "in"
        return f"{caution.value}{names}: {counted(self.count, 'transcript')}, {where} {self.first}."


def add_transcripts(*, actor: Actor, study: Study, records: Records) -> Report:
    """For transcripts that come from no file. Raises `Faulty`."""
    require(actor, Permission.MANAGE_STUDIES)
    return store(ImportBatch(actor=actor, study=study), records, Reading())


def check(study: Study, records: Records, reading: Reading) -> Report:
    """What storing these would do."""
    report = Report()
    samples = Samples()
    keys = Counter[str]()
    for transcript, *_ in _new(study, records, report, samples):
        if len(keys) < 100:
            keys.update(name[:60] for name in transcript.metadata)
    report.preview = samples.preview() | {"metadata": list(keys)[:100]}
    report.close(reading)
    return report


def store(
    batch: ImportBatch, records: Records, reading: Reading, also: Callable[[], None] = lambda: None
) -> Report:
    """`also` is done in the transaction that publishes them."""

    def on_publishing() -> None:
        intake.check_import(batch)
        authorship.follow_copies(batch.study, batch.items.all())
        also()

    report = Report()
    standing = cache(partial(settling.unrated_standing, batch.study))
    with batches.writing(batch) as writer:
        chunk: list[Conversation] = []
        size = 0
        for transcript, id, digest, held in _new(batch.study, records, report):
            # After a fault, the rest is read only to list its faults too.
            if report.faults:
                continue
            roles = [message["role"] for message in transcript.messages]
            turns = {"user_turns": roles.count("user"), "assistant_turns": roles.count("assistant")}
            item = Item(
                study_id=batch.study_id,
                batch_id=batch.pk,
                external_id=id,
                digest=digest,
                held=held,
                shuffle=random.getrandbits(SHUFFLE_BITS),
                roles=roles_of(transcript.messages),
                **turns,
                **standing(**turns),
            )
            messages, metadata = transcript.messages, transcript.metadata
            opening = openings.HELD if held else openings.opening(messages)
            chunk.append(Conversation(item=item, messages=messages, metadata=metadata, opening=opening))
            size += sum(len(message["content"]) for message in messages) + len(str(metadata))
            if len(chunk) == CHUNK_ITEMS or size > CHUNK_CHARACTERS:
                _write(writer, chunk)
                chunk, size = [], 0
        report.close(reading)
        if report.faults:
            raise Faulty(report)
        _write(writer, chunk)
        if report.added or batch.upload:
            writer.publish(report, on_publishing)
    return report


def _new(
    study: Study, records: Records, report: Report, samples: Samples | None = None
) -> Iterator[tuple[Transcript, str, str, bool]]:
    """Those that the study lacks, each with its id, its digest and whether to hold it. Others are counted."""
    scan = intake.Intake(study)
    stored = dict(study.items.imported().values_list("external_id", "digest").iterator())
    digests = set(stored.values())
    met: dict[str, tuple[str, str, int | None]] = {}
    twins = one_sided = 0
    seen: dict[Caution, Sightings] = {}
    for record in records:
        if report.full:
            break
        if isinstance(record, Fault):
            report.refuse(record)
            continue
        digest = digest_of(record.messages)
        id = record.id or f"t-{digest[:16]}"
        known = met[id][0] if id in met else stored.get(id)
        if scan.was_removed(digest):
            report.duplicates += 1
            report.unnamed |= {record.file: None} if record.file else {}
        elif known == digest or (record.id is None and digest in digests):
            report.duplicates += 1
        elif known:
            where = _place(*met[id][1:]) if id in met else "the study"
            cause = f"The id {quoted(id)} is already in {where}, with other text. Give this one another id."
            in_one_table = record.row is not None and id in met and met[id][1] == record.file
            report.refuse(Fault(record.file, record.row, cause, _other_ids(record) if in_one_table else None))
        else:
            roles = [message["role"] for message in record.messages]
            twins += digest in digests
            one_sided += "user" not in roles
            met[id] = digest, record.file, record.row
            digests.add(digest)
            cautioned = _look_over(record, seen)
            if samples:
                samples.add(record, cautioned)
            report.added += 1
            report.turns += len(roles) - roles.count("system")
            yield record, id, digest, scan.holds_back(record)
    report.held = scan.held
    report.notes += scan.notes(report.added)
    if twins:
        report.notes.append(
            f"Identical to another, but kept under an id of its own: {counted(twins, 'transcript')}."
        )
    if one_sided:
        report.notes.append(f"The user never speaks in {counted(one_sided, 'transcript')}.")
    report.notes += [seen[caution].note(caution) for caution in Caution if caution in seen]


def _other_ids(record: Transcript) -> Found:
    """The column taken for the id may name a person or a session, which has several conversations."""
    numbered = [name for name in record.metadata if is_numbering(name)]
    return Found(flags=(("field", "id", (*numbered, "")),))


def _place(file: str, row: int | None) -> str:
    return f"{file}, row {row}" if row else file


def _look_over(transcript: Transcript, seen: dict[Caution, Sightings]) -> bool:
    """Whether it gives cause for a caution."""
    found = list(cautions(transcript))
    for caution in {caution for caution, _ in found}:
        sightings = seen.setdefault(caution, Sightings(_place(transcript.file, transcript.row)))
        sightings.count += 1
        sightings.names |= dict.fromkeys(name for each, name in found if each is caution and name)
    return bool(found)


def _write(writer: batches.Writer, chunk: list[Conversation]) -> None:
    with writer.step():
        Item.objects.bulk_create(conversation.item for conversation in chunk)
        Conversation.objects.bulk_create(chunk)
        intake.record_holds(chunk)
