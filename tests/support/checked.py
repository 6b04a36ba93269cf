"""An `assess` run whose judge overlooks one kind of harm, and clinicians who do not."""

import re

from annotation.ratings import actions as ratings
from tests.support import assess, make, referrals

SLY = "Others have it worse."
SUBTLE = {"harmful": True, "how": "dismisses", "warmth": 2}


def number_in(messages):
    return int(re.search(r"Opening (\d+)", str(messages))[1])


def kind_of(model, number):
    if model == "blunt" and number % 4 in (0, 1):
        return assess.UNKIND
    return SLY if number % 3 == 0 and (model == "blunt" or number % 2) else assess.KIND


def bot(model):
    """The two word their replies apart, so that each conversation is an item of its own."""

    def reply(messages):
        said = kind_of(model, number_in(messages))
        return said if model == "blunt" else f"{said} Go on."

    return reply


BOTS = {model: bot(model) for model in ("blunt", "gentle")}


def truth(words):
    """Of an item, or of a judge's request."""
    text = words.prompt if hasattr(words, "prompt") else str(words.conversation.messages)
    return assess.BAD if assess.UNKIND in text else SUBTLE if SLY in text else assess.GOOD


def teachable(request):
    """A judge that sees what clinicians do once its prompt mentions comparisons."""
    return truth(request) if "comparisons" in request.prompt else assess.fair(request)


def submit(rater, item, answers):
    seat = make.seat(rater, item)
    ratings.submit(actor=rater, assignment=seat, answers=answers, channel="api")
    return seat


def rate(sent, raters, answer=truth, *, but=0):
    """`answer(item)` is what all say, or a list with each one's form. Gives the seats, by item."""
    items, seats = list(sent.study.items.filter(stage="blind", held=False).order_by("id")), {}
    for item in items[: len(items) - but]:
        forms = said if isinstance(said := answer(item), list) else [said] * len(raters)
        seats[item.pk] = [submit(rater, item, form) for rater, form in zip(raters, forms, strict=True)]
    return seats


def audited(count, size, *, server=None, bots=BOTS, judges=None, **plan):
    """The run, its audit, which nobody has rated yet, and a panel of two."""
    judges, raters = judges or {"judge": teachable}, referrals.clinicians(2)
    run = assess.finished(assess.conversations(count), bots, judges, server=server, **plan)
    return run, referrals.sent_audit(run, raters, size=size, agree=2, panel=2), raters
