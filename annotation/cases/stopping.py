"""Why a clinician's answers about an item are not stored: its study is closed, or it is taken out."""

from annotation.models import Item, Study
from clinquorum.core.errors import Refusal


class Stopped(Refusal):
    pass


def why(study: Study, item: Item) -> str:
    """Empty where neither holds. A pause stops only what has not begun."""
    if study.is_closed:
        return "This study has been closed"
    return "The study's admin has taken this item out" if item.taken_out else ""


def refuse(study: Study, item: Item) -> None:
    if reason := why(study, item):
        raise Stopped(f"{reason}, so these answers were not stored.")
