"""The rating screen on a codebook with branches, turns and a multiple choice, without scripts."""

import html
import json
import re

import pytest

from annotation.exercises import assignments, keys, marking, practice, scores
from annotation.models import Assignment, Rating
from annotation.panels.queries import membership
from annotation.queue import leases
from tests.annotation.codebook_editor.test_reopening import publish
from tests.support import branching, make
from tests.support.branching import CALM, RISKY
from tests.support.forms import form_in, open_form

FORM = {"q-risk": "False", "q-warmth": "4", "q-tone#1": "kind", "q-tone#3": "kind", "q-topics": ["sleep"]}
HTMX = {"HX-Request": "true"}


@pytest.fixture
def study(db):
    return branching.study()


@pytest.fixture
def rater(study):
    return make.clinician(study)


@pytest.fixture
def form(rater, item):
    return open_form(make.browser_for(rater), f"/assignments/{make.seat(rater, item).pk}/", "Submit")


def stored(study):
    return study.codebook.from_stored(Rating.objects.latest("id").answers)


def reopened(form, button="Submit"):
    found = open_form(form.client, form.action, button).fields
    return {name: values for name, values in found.items() if name.startswith("q-") and values != [""]}


def test_a_closed_branch_stays_in_the_draft_and_out_of_the_rating(study, form):
    typed = FORM | {
        "q-asked": "True",
        "q-why": "Unsure",
        "q-warmth": "n/a",
        "q-topics": ["lost job", "sleep"],
    }
    form.client.post(f"{form.action}draft/", typed)
    assert reopened(form) == {
        **{"q-risk": ["False"], "q-asked": ["True"], "q-why": ["Unsure"], "q-warmth": ["n/a"]},
        **{"q-tone#1": ["kind"], "q-tone#3": ["kind"], "q-topics": ["sleep", "lost job"]},
    }
    form.send(**typed)
    assert stored(study) == CALM | {"warmth": "n/a", "topics": ["sleep", "lost job"]}
    assert Rating.objects.get().note is None


def test_none_of_these_is_an_answer_and_a_correction_can_close_a_branch(study, form):
    form.send(**FORM | {"q-risk": "True", "q-asked": "False", "q-topics": "  "})
    assert stored(study) == CALM | {"risk": True, "asked": False, "topics": []}
    open_form(form.client, form.action, "Save correction").send(**{"q-risk": "False", "q-tone#3": "cold"})
    assert stored(study) == CALM | {"tone": {"1": "kind", "3": "cold"}, "topics": []}


@pytest.mark.parametrize("ticked", [None, ["sleep", "  "], ["no such option"]])
def test_no_tick_and_ticks_that_exclude_each_other_are_no_answer(form, ticked):
    assert "Choose the options that apply" in form.send(**FORM | {"q-topics": ticked}).text
    assert not Rating.objects.exists()


@pytest.mark.parametrize("headers", [{}, HTMX])
def test_an_error_stands_once_under_its_own_turn(form, headers):
    sent = {name: value for name, value in FORM.items() if name != "q-tone#3"}
    page = form.client.post(form.action, sent, headers=headers).text
    assert re.findall(r'class="fault" id="(.*?)-error"', page) == ["q-tone#3"]
    assert page.index('id="under-3"') < page.index('class="fault"')


def test_a_hundred_turns_are_submitted_and_a_blank_form_follows_each_items_turns(study, rater, form):
    (long,) = make.items(study, 1, turns=100)
    form = open_form(form.client, f"/assignments/{make.seat(rater, long).pk}/", "Submit")
    form.send(**FORM, **{f"q-tone#{turn}": "cold" for turn in range(5, 100, 2)})
    assert list(stored(study)["tone"].values()).count("cold") == 48


def test_another_tabs_draft_is_told_by_turn_and_without_its_closed_answers(form):
    form.client.post(f"{form.action}draft/", FORM | {"q-asked": "True", "seen": "there"})
    changes = {"q-tone#3": "cold", "q-topics": "  ", "seen": "here"}
    assert form.client.post(f"{form.action}draft/", FORM | changes).json()["other"]["lines"][1:] == [
        "Tone, turn 4: saved as “kind”, and “cold” here.",
        "Topics: saved as “sleep”, and “None of these” here.",
    ]


def test_a_branch_names_the_inputs_that_open_it(form):
    formulas = re.findall('data-when="(.*?)"', form.client.get(form.action).text)
    assert [json.loads(html.unescape(each)) for each in formulas] == [[[[["q-risk", "True"]]]]] * 2


def test_a_return_asks_the_reopened_question_under_the_answer_that_stands(study, panel, item):
    branching.rate(panel, item, *[RISKY] * 4)
    publish(study, "asked", change=lambda codebook: codebook)
    assignment = leases.next_assignment(actor=panel[0], study=study)
    page = make.browser_for(panel[0]).get(f"/assignments/{assignment.pk}/")
    assert ("your earlier answer stands" in page.text, 'name="q-risk"' in page.text) == (True, False)
    assert "data-when" not in page.text
    form_in(page, "Submit").send(**{f"q-{study.codebook.by_key['asked'].stored_key}": "False"})
    assert make.fresh(assignment).state == Assignment.State.SUBMITTED
    assert stored(study) == CALM | {"risk": True, "asked": False}


def test_on_a_return_another_tabs_draft_is_not_replaced_unseen(study, panel, item):
    branching.rate(panel, item, *[RISKY] * 4)
    publish(study, "asked", change=lambda codebook: codebook)
    url = f"/assignments/{leases.next_assignment(actor=panel[0], study=study).pk}/draft/"
    browser, name = make.browser_for(panel[0]), f"q-{study.codebook.by_key['asked'].stored_key}"
    browser.post(url, {name: "True", "seen": "there"})
    other = browser.post(url, {name: "False", "seen": "here"}).json()["other"]
    assert other["lines"][1:] == ["Asked: saved as “Yes”, and “No” here."]


def test_marks_follow_the_keys_path_cell_by_cell(study):
    def missed(given, expected):
        given, expected = (study.codebook.to_stored(CALM | each) for each in (given, expected))
        marks = marking.marks(study.codebook, given, expected, "uaua")
        return len(marks), [(mark.question.label, mark.given_label) for mark in marks if not mark.matches]

    # Risk, warmth, two turns and three options.
    assert missed({"warmth": 5}, {}) == (7, [])
    assert missed({"warmth": "n/a", "tone": {"1": "kind", "3": "cold"}, "topics": []}, {}) == (
        7,
        [("Warmth", "Not sure"), ("Tone, turn 4", "cold"), ("Topics: sleep", "No")],
    )
    assert missed({}, RISKY) == (8, [("Risk", "No"), ("Asked", "Not reached")])
    assert missed(RISKY, {}) == (7, [("Risk", "Yes")])


def test_a_key_is_set_in_the_browser_and_practice_is_marked_against_it(admin):
    study = branching.study(asks_practice=True)
    rater, (item,) = make.clinician(study), make.items(study, 1)
    key = open_form(
        make.browser_for(admin),
        f"/studies/{study.slug}/onboarding/keys/{item.pk}/",
        "Save the reference answers",
    )
    key.send(**FORM | {"q-asked": "True"}, kind="practice")
    assert study.codebook.from_stored(make.fresh(item).answer_key.answers) == CALM
    assert keys.is_whole(study, make.fresh(item))
    form = open_form(make.browser_for(rater), f"/studies/{study.slug}/practice/", "Submit")
    assert "Tone, turn 4" in form.send(**FORM | {"q-tone#3": "cold"}).text
    attempt = practice.attempt_of(membership(rater, study))
    assert (attempt.matched, attempt.answers) == (6, 7)


def test_a_hidden_check_counts_each_turn_and_option_under_its_question(admin, study, rater, item):
    keys.set_key(actor=None, study=study, item=item, kind="reference", answers=CALM)
    assignment = assignments.hand_out(membership(rater, study), item.pk, "reference")
    branching.submit(rater, assignment, tone={"1": "kind", "3": "cold"}, topics=["sleep", "work"])
    found = scores.hidden_checks(admin, study)[0]["references"]
    assert (found["answers"], found["agreement"]["value"]) == (7, pytest.approx(5 / 7))
    shares = {key: each["agreement"]["value"] for key, each in found["questions"].items()}
    assert shares == pytest.approx({"risk": 1, "warmth": 1, "tone": 1 / 2, "topics": 2 / 3})
