"""What clinicians would be shown of a sample, and which of it they need not rate."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.codebooks.schema import Codebook
from annotation.consensus.terms import Stage
from annotation.conversations import authors
from annotation.conversations.statements import with_statement
from annotation.models import CodebookVersion, Item, Study
from annotation.readers.digests import digest_of
from annotation.readers.records import Message
from evaluation.models import Run
from evaluation.protocols.assess.protocol import Assess
from evaluation.results import assessed, verdicts

# A call, and the key of a statement about its reply or "".
Key = tuple[int, str]
CHUNK = 500
SIMULATED_BY = "patient_simulated_by"


@dataclass(frozen=True)
class Copy:
    """What judges saw of one sampled conversation."""

    key: Key
    row: int
    messages: Sequence[Message]
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Sorting:
    """A sample's copies, in sets that a clinician could not tell apart."""

    # Those that need an item of their own.
    new: list[list[Copy]]
    # The item that stands for each of the rest.
    rated: dict[int, list[Copy]]


def read(run: Run, keys: Sequence[Key]) -> Iterator[Copy]:
    """In the same order, less any that were erased."""
    some = _conversations if run.protocol == Assess.name else _statements
    for start in range(0, len(keys), CHUNK):
        yield from some(run, keys[start : start + CHUNK])


def sort(
    copies: Iterable[Copy], placed: Mapping[Key, int], codebook: Codebook, policy: str, agree: int
) -> Sorting:
    """`placed` gives the items of those that were sent before. The rest describes the audit's study."""
    alike: dict[tuple[str, Hashable], list[Copy]] = defaultdict(list)
    for copy in copies:
        # A statement's item hides only its own row from raters, so it stands for no other.
        row = copy.row if copy.key[1] else None
        alike[digest_of(copy.messages), (row, _guidance(codebook, copy.metadata))].append(copy)
    known = _known([digest for digest, _ in alike], codebook, policy, agree)
    found = Sorting([], defaultdict(list))
    for (digest, _), same in alike.items():
        earlier = (placed[copy.key] for copy in same if copy.key in placed)
        if item := next(earlier, None) or known.get((digest, _guidance(codebook, same[0].metadata))):
            found.rated[item] += same
        else:
            found.new.append(same)
    return found


def authorship(same: Sequence[Copy]) -> dict[str, Any]:
    """Where several models or prompts gave the same conversation, its item lists them all."""
    names = {
        name: sorted({str(copy.metadata[name]) for copy in same if name in copy.metadata})
        for name in (authors.MODEL, authors.PROMPT)
    }
    return {name: values for name, values in names.items() if len(values) > 1}


def versions_of(codebook: Codebook) -> list[CodebookVersion]:
    """Those here that ask the same, under whatever name."""
    numbered = CodebookVersion.objects.filter(version=codebook.version).order_by("id")
    return [each for each in numbered if replace(each.parsed, name=codebook.name) == codebook]


def _known(
    digests: Sequence[str], codebook: Codebook, policy: str, agree: int
) -> dict[tuple[str, tuple[str, ...]], int]:
    """Items that as many clinicians have finished under the same questions, by their words and guidance."""
    studies = Study.objects.filter(codebook_version__in=versions_of(codebook), agree__gte=agree)
    same = [study for study in studies if study.policy_in_force == (policy or codebook.policy)]
    finished = Item.objects.in_play().filter(
        study__in=same, stage=Stage.DONE, reopened=False, rating_count__gte=agree
    )
    finished = finished.exclude(ratings__auditor__simulated=True).order_by("-id")
    return {
        (digest, _guidance(codebook, metadata)): item
        for start in range(0, len(digests) if same else 0, CHUNK)
        for item, digest, metadata in finished.filter(digest__in=digests[start : start + CHUNK]).values_list(
            "id", "digest", "conversation__metadata"
        )
    }


def _guidance(codebook: Codebook, metadata: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(q.guidance_by.text_for(metadata) for q in codebook.questions if q.guidance_by)


def _statements(run: Run, keys: Sequence[Key]) -> Iterator[Copy]:
    reader = verdicts.Reader(run)
    rows = dict(run.calls.filter(pk__in=[call for call, _ in keys]).values_list("id", "item"))
    for call, key in keys:
        if words := reader.words(call, key):
            messages = with_statement(words.conversation, words.reply, words.statement)
            yield Copy((call, key), rows[call], messages)


def _conversations(run: Run, keys: Sequence[Key]) -> Iterator[Copy]:
    reader, calls = assessed.Reader(run), run.calls.filter(pk__in=[call for call, _ in keys])
    found = {each.call: each for each in assessed.of_run(run, calls)}
    conditions = {each.pk: each for each in run.conditions.all()}
    ids = dict(calls.values_list("id", "item__external_id"))
    for call, key in keys:
        if call in found and (seen := reader.conversation(call)):
            each, by = found[call], conditions[found[call].condition]
            metadata = each.metadata
            if not by.stored:
                metadata = authors.with_author(metadata, by.model, by.prompt, ids[call])
            if "patient" in run.options:
                # A study resamples by "persona", and its releases keep both fields.
                metadata = {"persona": ids[call], **metadata, SIMULATED_BY: run.options["patient"]["model"]}
            yield Copy((call, key), each.item, seen.messages, metadata)
