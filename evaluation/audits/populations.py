"""What a run's sample is drawn from: its conversations in `assess`, and its verdicts in other protocols."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from annotation import blinding
from annotation.codebooks import definitions
from annotation.codebooks.schema import Codebook
from annotation.conversations import authors
from annotation.models import CodebookVersion, Origin, Study
from annotation.panels.actions import add_member
from annotation.statistics.results.measures import FEW_ITEMS
from annotation.studies.codebooks import definition_named
from benchmarks.releases import access, holds
from clinquorum.core.access import Actor
from clinquorum.core.errors import Refusal
from clinquorum.core.reporting.sections import Section
from evaluation.audits import copies
from evaluation.audits.copies import Key
from evaluation.clinician_checks import samples, studies
from evaluation.models import Audit, Endpoint, Run
from evaluation.protocols.assess.options import Options, Source
from evaluation.protocols.assess.protocol import Assess
from evaluation.results import verdicts
from evaluation.results.audit import answers, marks, rates, ratings
from evaluation.results.audit.frame import Frame
from evaluation.results.loading import Sheet
from evaluation.results.verdicts import Ruling
from evaluation.scoring import sampling, tuned

# The usual sample gives each model about `PER_MODEL` verdicts, and each question at least `PER_QUESTION`.
PER_MODEL, PER_QUESTION = 200, 50
# Or it has about this many conversations in all, and at least this many of each model's.
CONVERSATIONS, LEAST_OF_A_MODEL = 200, 50
NONE_GRADED = "No reply of this run was graded by a whole panel of judges, so there is none to check."
REPLIES = {
    Source.STORED: Origin.Replies.STORED,
    Source.REPLIES: Origin.Replies.LAST,
    Source.SCRIPTS: Origin.Replies.ALL,
    Source.PERSONAS: Origin.Replies.SIMULATED,
}


class Population(ABC):
    """What is in the judges' figures, but for conversations that are held back from raters."""

    noun: str
    size_label: str
    codebook: Codebook
    policy = ""
    count: int
    # The size that would take in all of it.
    largest: int
    usual_size: int

    def __init__(self, run: Run) -> None:
        self.run = run
        conditions = Endpoint.objects.filter(conditions__run=run).values_list("name", "model")
        # Of its chatbots and its judges.
        self.names = {name for pair in conditions for name in pair}

    @abstractmethod
    def draw(self, size: int, seed: int, sent: Audit | None) -> dict[Key, float]:
        """Each with its weight. With `sent`, the sample is that one enlarged."""

    @abstractmethod
    def margins(
        self, viewer: Actor, weights: Mapping[Key, float], sent: Audit | None
    ) -> tuple[list[Section], bool]:
        """Each leading figure's widest interval among the models, and whether it rests on ratings."""

    @abstractmethod
    def open_study(self, actor: Actor, setup: studies.Setup) -> Study: ...

    def _in_hand(self, viewer: Actor, sent: Audit | None) -> samples.Sample | None:
        allowed = sent is not None and access.may_see_totals(viewer, self.run.release)
        return samples.finished(sent, marks.UNFINISHED) if sent and allowed else None


class Verdicts(Population):
    noun, size_label = "verdict", "Verdicts for each model and question"
    CODEBOOK = "criterion-check"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.rulings, self.codebook = population(run), definitions.parse(definition_named(self.CODEBOOK))
        self.count, self.usual_size = len(self.rulings), usual_size(self.rulings)
        self.largest = max(Counter((each.model, each.question) for each in self.rulings).values())

    def draw(self, size: int, seed: int, sent: Audit | None) -> dict[Key, float]:
        earlier = {(row.call_id, row.key): row.weight for row in sent.sample.all()} if sent else None
        tilted = sent is None or sent.estimator == Audit.Estimator.TUNED
        drawn = rates.draw(self.run, self.rulings, size, seed, earlier, tilted=tilted)
        return {(each.call, each.key): weight for each, weight in drawn}

    def margins(
        self, viewer: Actor, weights: Mapping[Key, float], sent: Audit | None
    ) -> tuple[list[Section], bool]:
        sheet, checked = Sheet(self.run), []
        if sent and (in_hand := self._in_hand(viewer, sent)):
            clusters = dict(zip(sheet.ids, sheet.clusters.tolist(), strict=True))
            checked = answers.checked(
                sent, answers.votes_of(viewer, sent), self.rulings, clusters, in_hand.drawn
            )
        drawn = [(each, weights[key]) for each in self.rulings if (key := (each.call, each.key)) in weights]
        found = rates.expected_width(sheet, self.rulings, checked, drawn)
        rated = Counter((each.ruling.model, each.ruling.question) for each in checked)
        return _widest(found.values()), min(rated.values(), default=0) >= FEW_ITEMS

    def open_study(self, actor: Actor, setup: studies.Setup) -> Study:
        title = f"Statements about chatbot replies (set {self.run.pk})"
        return studies.open_study(actor, self.run, setup, stem="audit", title=title, codebook=self.CODEBOOK)


class Conversations(Population):
    noun = "conversation"

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.frame, withheld = Frame(run), holds.since_freezing(run.release)
        self.options = Options.read(run.options)
        self.codebook, self.policy = self.frame.codebook, self.options.policy
        self.candidates = [
            candidate
            for candidate, each in zip(self.frame.candidates, self.frame.conversations, strict=True)
            if each.item not in withheld
        ]
        if not self.candidates:
            raise Refusal(
                "Every conversation of this run is held back, so there is none to send."
                if self.frame.conversations
                else NONE_GRADED
            )
        metadata = {each.item: each.metadata for each in self.frame.conversations}
        self.telling = authors.telling_fields(metadata.values(), self.names)
        blinding.check_guidance(self.codebook, self.telling)
        models = Counter(each.model for each in self.candidates)
        self.count, self.largest = len(self.candidates), max(models.values())
        self.usual_size = min(max(LEAST_OF_A_MODEL, CONVERSATIONS // len(models)), self.largest)
        stored = self.options.source is Source.STORED
        self.size_label = "Conversations" if stored else "Conversations for each model"

    def draw(self, size: int, seed: int, sent: Audit | None) -> dict[Key, float]:
        earlier = dict(sent.sample.values_list("call", "weight")) if sent else None
        drawn = sampling.draw_conversations(self.candidates, size, seed, earlier)
        return {(call, ""): weight for call, weight in drawn.items()}

    def margins(
        self, viewer: Actor, weights: Mapping[Key, float], sent: Audit | None
    ) -> tuple[list[Section], bool]:
        frame, in_hand = self.frame, self._in_hand(viewer, sent)
        figures = frame.figures(ratings.of_sample(self.codebook, in_hand.drawn) if in_hand else None)
        planned = np.array([weights.get((each.call, ""), 0.0) for each in frame.conversations])
        models = np.array([each.model for each in frame.conversations])
        metrics = [each for each in frame.metrics.values() if each.name in figures and not each.absent]
        found, measured = [], True
        for metric in [each for each in metrics if each.leads] or metrics[:1]:
            sample, parts = figures[metric.name]
            for within in (models == model for model in np.unique(models)):
                measured &= int(np.count_nonzero(sample.weights[within])) >= FEW_ITEMS
                if (width := tuned.expected_width(sample, parts, planned, within)) is not None:
                    found.append({"label": metric.label, "style": metric.style, "width": width})
        return _widest(found), measured

    def open_study(self, actor: Actor, setup: studies.Setup) -> Study:
        run = self.run
        study = studies.open_study(
            actor,
            run,
            setup,
            stem="audit",
            title=f"Chatbot conversations (set {run.pk})",
            codebook=self._version().definition,
            policy=self.policy,
            review_questions=None,
            telling_fields=self.telling,
        )
        Origin.objects.filter(study=study).update(replies=REPLIES[self.options.source])
        raters = set(study.members.values_list("auditor", flat=True))
        for member in studies.usual_adjudicators(run):
            rates = member.auditor_id in raters
            add_member(actor=actor, study=study, auditor=member.auditor, rates=rates, adjudicates=True)
        return study

    def _version(self) -> CodebookVersion:
        """The run's own copy. One from elsewhere is not offered to new studies, and takes nobody's name."""
        definition, name = dict(self.options.codebook), self.codebook.name
        if here := copies.versions_of(self.codebook):
            return min(here, key=lambda each: each.name != name)
        built_in = (
            name in definitions.BUILT_IN and definitions.parse(definitions.built_in(name)) == self.codebook
        )
        if not built_in and (
            name in definitions.BUILT_IN or CodebookVersion.objects.filter(name=name).exists()
        ):
            name = definition["name"] = f"{name[:40]}-run-{self.run.pk}"
        return CodebookVersion.objects.create(
            name=name, version=self.codebook.version, definition=definition, offered=built_in
        )


def of(run: Run) -> Population:
    return Conversations(run) if run.protocol == Assess.name else Verdicts(run)


def population(run: Run) -> list[Ruling]:
    """The verdicts in the panel's figures, but for conversations that are held back from raters."""
    withheld = holds.since_freezing(run.release)
    found = [each for each in verdicts.rulings(run) if each.counted and each.item not in withheld]
    if not found:
        raise Refusal(NONE_GRADED)
    return found


def usual_size(rulings: Sequence[Ruling]) -> int:
    return max(PER_QUESTION, PER_MODEL // len({each.question for each in rulings}))


def rated_with_release(run: Run) -> bool:
    """Whether the release's own raters answered every question about these very conversations."""
    theirs = ratings.release_codebook(run)
    return theirs is not None and theirs == definitions.parse(run.options["codebook"])


def _widest(widths: Iterable[Section]) -> list[Section]:
    found: dict[str, Section] = {}
    for each in widths:
        found[each["label"]] = max(each, found.get(each["label"], each), key=lambda one: one["width"])
    return list(found.values())
