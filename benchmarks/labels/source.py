"""What a study hands over for a release, as plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from annotation.codebooks.schema import Answers
from annotation.readers.records import Message

KIND = "label"
# The kind of a published benchmark whose labels are its file's own. It has a codebook, and no votes.
FILE_LABELS = "labelled"
WITH_CODEBOOK = (KIND, FILE_LABELS)
FILES_OWN = (
    "The labels are the imported file's own. It has no votes, so ClinQuorum cannot say who gave them, how "
    "they were settled or how far raters agreed."
)
# A question's outcome while its split awaits review or adjudication.
PENDING = "pending"
CONTESTED = "contested"
UNANIMOUS, SUMMARISED = "unanimous", "summarised"
OUTCOMES = {
    UNANIMOUS: "Unanimous",
    "agreed": "Agreed, with dissent",
    "reviewed": "Agreed in review",
    "adjudicated": "Adjudicated",
    "panel_adjudicated": "Panel-adjudicated",
    CONTESTED: "Contested",
    PENDING: "Split, not yet settled",
    SUMMARISED: "Summarised",
    "unrated": "Unrated",
}
FROM_FILE = "from_file"
# The other labels close the question's branch. It says nothing of how hard the item was.
OFF_PATH = "not_reached"
OUTCOME_NAMES = {OFF_PATH: "Not reached"} | OUTCOMES | {FROM_FILE: "The file's own, no votes"}
# The outcomes that leave a question, or a turn or an option of it, with no label.
WITHOUT_LABEL = (OFF_PATH, CONTESTED, PENDING, "unrated")
# The outcomes of a question on which the blind round did not settle.
HARD = ("reviewed", "adjudicated", "panel_adjudicated", CONTESTED, PENDING)


class Round(StrEnum):
    BLIND = "blind"
    REVIEW = "review"
    ADJUDICATION = "adjudication"


class Vote(NamedTuple):
    """A rating, a revote or an adjudication. `rater` tells people apart, and never reaches a release."""

    round: Round
    rater: int | str
    specialty: str
    answers: Answers
    # Answers to the codebook's text questions.
    texts: Mapping[str, str] = {}
    # Why a revote or an adjudication went as it did.
    reason: str = ""
    seat: int | None = None
    # A rating's purpose, or an adjudication's step.
    purpose: str | None = None
    channel: str | None = None
    simulated: bool = False
    evidence: Sequence[int] = ()
    in_agreement: bool = False
    # The questions of an imported rating that came after their seats were full.
    unseated: Sequence[str] = ()
    # The reopened questions that were answered after seeing others' answers on the item.
    unblinded: Sequence[str] = ()


@dataclass(frozen=True)
class Labelled:
    """An item whose blind round is over. A question that was not asked is in neither mapping."""

    id: str
    study: str
    messages: list[Message]
    # A value or None for a voted question, and {"mean", "sd"} for a scale. Turns nest as in answers.
    labels: Mapping[str, Any]
    outcomes: Mapping[str, str]
    urgent: bool | None
    votes: Sequence[Vote]
    metadata: Mapping[str, Any] = field(default_factory=dict)
    waived: bool = False
    closed_short: bool = False
