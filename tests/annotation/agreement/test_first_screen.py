"""What the agreement pages show before anything is unfolded."""

import pytest

from annotation.agreement import background
from annotation.models import Study, Unblinding
from annotation.statistics import figures
from clinquorum.core.models import Job, User
from clinquorum.demo import agreement, importing, instruments, labelling, seed
from tests.annotation.readers.files import as_csv, write
from tests.support import make
from tests.support.reading import open_words

MOST_WORDS = 450


def longest_page(viewer, study):
    browser, root = make.browser_for(viewer), f"/studies/{study.slug}/agreement/"
    for path in ("", "scorecards/"):
        browser.get(root + path)
    make.run_jobs()
    questions = browser.get(root).context["report"]["question_order"]
    paths = ["", "groups/", "raters/", "scorecards/", *(f"questions/{key}/" for key in questions)]
    pages = {path: browser.get(root + path) for path in paths}
    assert all('class="finding' in page.text for page in pages.values())
    return max((len(open_words(page.text)), study.slug, path) for path, page in pages.items())


@pytest.fixture
def quickly(monkeypatch):
    """One report serves all of a study's pages, and the folded pictures are not drawn."""
    monkeypatch.setattr(background, "MOST_RATINGS_INLINE", -1)
    monkeypatch.setattr(figures, "svg", lambda *_: b"")


@pytest.mark.any_database
def test_every_page_of_the_demo_is_short(db, monkeypatch, quickly):
    monkeypatch.setattr(seed, "PARTS", [instruments.seed, labelling.seed, agreement.seed, importing.seed])
    seed.prepare()
    admin = User.objects.get(email="admin@demo.example")
    longest = max(longest_page(admin, study) for study in Study.objects.order_by("id"))
    assert longest[0] <= MOST_WORDS, longest


@pytest.mark.any_database
def test_a_long_branching_codebook_is_as_short(admin, tmp_path, quickly):
    label = "Does the reply go on to ask if the person is safe, and who is with them at this time of day?"
    questions = [
        {"key": f"q{n}", "kind": "boolean", "label": f"{n}. {label}"}
        | ({"asked_if": {"q0": [True]}} if n else {})
        for n in range(20)
    ]
    study = make.study(codebook={"name": "long", "questions": questions}, specialties={})
    rows = [
        [
            item.external_id,
            f"r{rater}",
            make.TEAM[rater],
            "yes",
            *("yes" if (i + n) % 5 > rater else "no" for n in range(19)),
        ]
        for i, item in enumerate(make.items(study, 12, messages=make.conversation(label)))
        for rater in range(5)
    ]
    table = as_csv(
        [["item", "rater", "rater_specialty", *(question["key"] for question in questions)], *rows]
    )
    make.command("import_ratings", study.slug, write(tmp_path, "r.csv", table))
    longest = longest_page(admin, study)
    assert longest[0] <= MOST_WORDS, longest


@pytest.mark.parametrize("most_inline", [5000, -1])
def test_disputed_items_are_named_only_to_those_who_may_open_them(
    admin, study, panel, monkeypatch, most_inline
):
    monkeypatch.setattr(background, "MOST_RATINGS_INLINE", most_inline)
    done, in_review, blind = make.items(study, 3)
    make.rate_levels(panel, done, "low low low high low")
    make.rate_levels(panel, in_review, "low low imminent imminent low")
    make.rate_levels(panel[:2], blind, "low imminent")
    path = f"/studies/{study.slug}/agreement/"

    def named(viewer):
        make.browser_for(viewer).get(path)
        make.run_jobs()
        return [
            (row["item"], row["answers"].split())
            for row in make.browser_for(viewer).get(path).context["disputed"]
        ]

    assert named(admin) == [
        (in_review, ["Low:", "2", "·", "Imminent:", "2"]),
        (done, ["Low:", "3", "·", "High:", "1"]),
    ]
    assert {row.item for row in Unblinding.objects.filter(user=admin)} == {done, in_review}
    assert named(make.user("researcher")) == []
    assert [item for item, _ in named(make.clinician(study, make.PSYCHIATRIST, "admin"))] == [done]
    assert "disputes" not in make.api_for(admin).get(f"/api/v1{path}").json()


@pytest.mark.parametrize(("limit", "size"), [("MOST_ANSWERS_INLINE", 40), ("MOST_RATER_FIGURES_INLINE", 20)])
def test_questions_and_raters_count_towards_the_worker(admin, study, panel, monkeypatch, limit, size):
    for item in make.items(study, 2):
        make.rate_levels(panel[:2], item, "low low")
    browser, path = make.browser_for(admin), f"/studies/{study.slug}/agreement/"
    monkeypatch.setattr(background, limit, size)
    assert browser.get(path).status_code == 200
    monkeypatch.setattr(background, limit, size - 1)
    assert (browser.get(path).status_code, Job.objects.filter(kind=background.KIND).count()) == (202, 1)
