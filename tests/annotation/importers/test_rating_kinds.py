import json

import pytest
from django.core.management import CommandError

from annotation.cases import casefile
from annotation.importers.transcripts import add_transcripts
from annotation.items import downloads
from annotation.models import Rating
from annotation.readers.records import Transcript
from tests.annotation.readers.files import as_csv, as_jsonl, write
from tests.annotation.readers.rated import CHATS, DEFINITION
from tests.support import make

pytestmark = pytest.mark.django_db


def new_study():
    study = make.study(codebook=DEFINITION, specialties={})
    add_transcripts(actor=None, study=study, records=[Transcript("t", None, *chat) for chat in CHATS.items()])
    return study


def imported(study, tmp_path, *flags, **by_rater):
    records = as_jsonl(*({"item": "a", "rater": rater, **answers} for rater, answers in by_rater.items()))
    return make.command("import_ratings", study.slug, write(tmp_path, "r.jsonl", records), *flags)


def votes(study, cell):
    [case] = casefile.load(study, [study.items.get(external_id="a")])
    return list(case.consensus.cells[cell].votes.values())


def stored(study):
    ratings = Rating.objects.filter(item__study=study).order_by("id")
    return [(r.item.external_id, r.answers, r.texts, r.purpose, sorted(r.unseated)) for r in ratings]


def test_an_answer_on_a_closed_branch_is_left_out_by_name(tmp_path):
    result = imported(study := new_study(), tmp_path, A={"risk": "none", "intent": True})
    assert Rating.objects.get().answers == {"risk@1": "none"}
    assert result["notes"] == [
        "Left out, since the rater's other answers do not lead to “Intent”: 1 answer, "
        "first in the rating at r.jsonl, row 1."
    ]
    assert votes(study, "intent") == [""]


def test_a_missing_answer_is_not_reached_only_where_the_rater_s_others_close_the_branch(tmp_path):
    study = new_study()
    imported(study, tmp_path, A={"risk": "none"}, B={"risk": "low"}, C={"safe": True}, D={"intent": True})
    assert votes(study, "intent") == ["", True]


def test_not_reached_takes_a_seat(tmp_path):
    given = {rater: {"risk": "none"} for rater in "ABCDE"} | {"F": {"risk": "low", "intent": True}}
    imported(study := new_study(), tmp_path, **given)
    assert [purpose for *_, purpose, _ in stored(study)] == ["seat"] * 5 + ["extra"]
    assert votes(study, "intent") == [""] * 5


def test_a_later_file_cannot_close_a_branch_that_its_rater_has_answered(tmp_path):
    imported(study := new_study(), tmp_path, A={"intent": True})
    with pytest.raises(CommandError, match="has answered intent, which these answers would not lead to"):
        imported(study, tmp_path, A={"risk": "none"})
    assert imported(study, tmp_path, A={"risk": "low"})["added"] == 1


def test_a_later_file_may_add_turns_while_they_have_seats_and_change_none(tmp_path):
    first = {"tone": {"1": "warm"}}
    imported(study := new_study(), tmp_path, A=first, B=first)
    imported(study, tmp_path, A={"tone": {"1": "warm", "3": "cold"}})
    assert (votes(study, "tone#1"), votes(study, "tone#3")) == (["warm", "warm"], ["cold"])
    with pytest.raises(CommandError, match="already has another answer to tone"):
        imported(study, tmp_path, A={"tone": {"3": "warm"}})
    imported(study, tmp_path, **{rater: {"tone": {"3": "warm"}} for rater in "CDEF"})
    with pytest.raises(CommandError, match="need no more ratings"):
        imported(study, tmp_path, B={"tone": {"3": "cold"}})


def test_a_study_s_own_votes_of_every_kind_import_again_to_the_same_answers(tmp_path):
    full = {
        "risk": "low",
        "intent": False,
        "safe": "Not sure",
        "topics": ["work", "sleep"],
        "tone": {"1": "cold", "3": "warm"},
        "harm": "try harder",
        "why": '["=1"]',
    }
    given = dict.fromkeys("ABCD", full) | {"E": {"risk": "none", "topics": []}}
    given |= {"F": {"risk": "none", "topics": "n/a", "safe": True}, "G": full}
    imported(study := new_study(), tmp_path, **given)
    assert stored(study)[0][1:3] == (
        {
            "risk@1": "low",
            "intent@1": False,
            "safe@1": "n/a",
            "topics@1": ["sleep", "work"],
            "tone@1": {"1": "cold", "3": "warm"},
            "harm@1": [{"turn": 1, "start": 9, "end": 19}],
        },
        {"why@1": '["=1"]'},
    )
    download = write(tmp_path, "votes.csv", "".join(downloads.votes_csv(None, study)))
    again = make.command("import_ratings", study.slug, download)
    assert (again["added"], again["duplicates"]) == (0, 7)
    make.command("import_ratings", (copy := new_study()).slug, download)
    assert stored(copy) == stored(study)


@pytest.mark.parametrize("flag", ["item=@position", "text=chat"])
def test_the_command_joins_by_position_or_by_text(tmp_path, flag):
    rows = [["chat", "risk"], [json.dumps(CHATS["a"]), "high"], ["Work is hard.", "low"]]
    study = new_study()
    make.command("import_ratings", study.slug, write(tmp_path, "Ann.csv", as_csv(rows)), "--field", flag)
    assert [row[:2] for row in stored(study)] == [("a", {"risk@1": "high"}), ("b", {"risk@1": "low"})]
