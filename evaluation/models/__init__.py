"""The tables of endpoints, runs, calls, scores and checks by clinicians."""

from evaluation.models.audit import Audit, AuditedVerdict
from evaluation.models.call import Call, Exchange, SentMessages
from evaluation.models.endpoint import Endpoint
from evaluation.models.hand import Hand
from evaluation.models.prompt import Prompt
from evaluation.models.run import Condition, Judge, KeptScores, Patient, Run, Scores
from evaluation.models.screening import ScreenedItem, Screening, ScreeningRound
from evaluation.models.trial import CheckedFigures, Trial, TriedConversation

__all__ = [
    "Audit",
    "AuditedVerdict",
    "Call",
    "CheckedFigures",
    "Condition",
    "Endpoint",
    "Exchange",
    "Hand",
    "Judge",
    "KeptScores",
    "Patient",
    "Prompt",
    "Run",
    "Scores",
    "ScreenedItem",
    "Screening",
    "ScreeningRound",
    "SentMessages",
    "Trial",
    "TriedConversation",
]
