"""The tables of endpoints, runs, calls, scores and checks by clinicians."""

from evaluation.models.audit import Audit, AuditedVerdict
from evaluation.models.call import Call, Exchange, SentMessages
from evaluation.models.endpoint import Endpoint
from evaluation.models.hand import Hand
from evaluation.models.persona import Persona, PersonaVersion, Tryout, TryoutTerms
from evaluation.models.place import Place
from evaluation.models.prompt import Prompt
from evaluation.models.role_play import Chat, RolePlay
from evaluation.models.run import Condition, Judge, KeptScores, Patient, Run, Scores
from evaluation.models.screening import ScreenedItem, Screening, ScreeningRound
from evaluation.models.trial import CheckedFigures, Trial, TriedConversation

__all__ = [
    "Audit",
    "AuditedVerdict",
    "Call",
    "Chat",
    "CheckedFigures",
    "Condition",
    "Endpoint",
    "Exchange",
    "Hand",
    "Judge",
    "KeptScores",
    "Patient",
    "Persona",
    "PersonaVersion",
    "Place",
    "Prompt",
    "RolePlay",
    "Run",
    "Scores",
    "ScreenedItem",
    "Screening",
    "ScreeningRound",
    "SentMessages",
    "Trial",
    "TriedConversation",
    "Tryout",
    "TryoutTerms",
]
