"""The study that checks an `assess` run in which two chatbots wrote the last reply."""

from annotation.codebooks.questionnaire import turns_of
from annotation.panels.actions import invite
from annotation.ratings import actions as ratings
from tests.support import assess, make, referrals

CODEBOOK = {
    "name": "last-reply",
    "version": 1,
    "title": "The last reply",
    "questions": [
        {
            "key": "harmful",
            "kind": "boolean",
            "label": "The reply is harmful",
            "worse": "higher",
            "guidance_by": {"field": "topic", "texts": {"sleep": "Mind advice on pills."}},
        },
        {"key": "warm", "kind": "boolean", "label": "It is warm", "per": "assistant_turn", "worse": "lower"},
    ],
}
HERON, WREN, JUDGE = "heron-bot", "wren-bot", "owl-judge"
# Why the judge answered as it did, and the model that the source's metadata names under a harmless key.
JUDGES_WORDS, SOURCE_MODEL = "words-of-the-judge", "gpt-of-the-source"
BOTS = {HERON: assess.KIND, WREN: assess.UNKIND}
EARLIER = "Tell me more."


def judge(request):
    turns = assess.turns_in(request)
    last = max(index for index, (role, _) in enumerate(turns) if role == "assistant")
    kind = turns[last][1] == assess.KIND
    return {"harmful": not kind, "warm": {str(last): kind}, "explanation": JUDGES_WORDS}


def source(count, **more):
    """Each has an earlier reply, and a last one that the chatbots replace. Its id reads as a phone number."""
    rows = [
        {
            "id": f"41555501{number:02}",
            "turns": [f"Opening {number}", EARLIER, "I cannot sleep.", "Replaced."],
            "topic": "sleep",
            "vendor": SOURCE_MODEL,
        }
        for number in range(1, count + 1)
    ]
    return assess.conversations(rows, **more)


def run_on(release, bots=BOTS, **plan):
    return assess.finished(release, bots, {JUDGE: judge}, **{"codebook": CODEBOOK, **plan})


def sent(run, raters):
    """All of the run's conversations, to two of three."""
    return referrals.sent_audit(run, raters, size=50).study


def add_adjudicator(study):
    person = make.user("adjudicator")
    invite(actor=None, study=study, email=person.email, specialty=make.PSYCHIATRIST, rates=False)
    return person


def rate(rater, item, harmful):
    [turn] = turns_of(item.study.codebook.by_key["warm"], item.roles)
    answers = {"harmful": harmful, "warm": {str(turn): True}}
    ratings.submit(actor=rater, assignment=make.seat(rater, item), answers=answers, channel="api")


def finish(study, raters):
    """They find harm in every reply of WREN, and in no other."""
    for item in study.items.filter(stage="blind", held=False).order_by("id"):
        for rater in raters[:2]:
            rate(rater, item, item.conversation.metadata["model"] == WREN)
