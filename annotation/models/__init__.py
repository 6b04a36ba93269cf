"""The tables of studies, items, ratings, panels and safety."""

from annotation.models.active_minute import ActiveMinute
from annotation.models.answer_key import AnswerKey
from annotation.models.assignment import Assignment
from annotation.models.auditor import Auditor
from annotation.models.codebook import CodebookVersion
from annotation.models.codebook_draft import CodebookDraft
from annotation.models.import_batch import ImportBatch
from annotation.models.item import Conversation, Item
from annotation.models.item_events import Intervention, Unblinding
from annotation.models.later_rounds import Adjudication, Revote
from annotation.models.member import Member
from annotation.models.onboarding import Consent, ConsentForm, Declaration
from annotation.models.origin import Origin
from annotation.models.outcome import Outcome, Outcomes
from annotation.models.profile import Profile
from annotation.models.rating import Note, Purpose, Rating
from annotation.models.removal import Removal
from annotation.models.safety import Alert, AlertEntry, FormerText, Hold
from annotation.models.study import Study

__all__ = [
    "ActiveMinute",
    "Adjudication",
    "Alert",
    "AlertEntry",
    "AnswerKey",
    "Assignment",
    "Auditor",
    "CodebookDraft",
    "CodebookVersion",
    "Consent",
    "ConsentForm",
    "Conversation",
    "Declaration",
    "FormerText",
    "Hold",
    "ImportBatch",
    "Intervention",
    "Item",
    "Member",
    "Note",
    "Origin",
    "Outcome",
    "Outcomes",
    "Profile",
    "Purpose",
    "Rating",
    "Removal",
    "Revote",
    "Study",
    "Unblinding",
]
