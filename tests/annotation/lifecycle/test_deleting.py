import pytest

from annotation.cases import settling
from annotation.items import removal
from annotation.lifecycle import deleting
from annotation.models import ConsentForm, Conversation, Study, Unblinding
from annotation.search import index
from benchmarks.models import Draft
from clinquorum.core.errors import Refusal
from clinquorum.ops import integrity
from tests.support import make


@pytest.mark.parametrize("by_a_job", [False, True])
def test_a_study_without_ratings_goes_whole_and_no_other_is_touched(
    admin, study, panel, monkeypatch, by_a_job
):
    monkeypatch.setattr(settling, "CHUNK", 2 if by_a_job else 200)
    (kept,) = make.items(make.study(), 1)
    first, second, _ = make.items(study, 3)
    make.lapse(make.seat(panel[0], first))
    Unblinding.objects.create(item=first, user=admin, cause="read")
    removal.take_out(actor=admin, study=study, item=second, reason="Not English")
    form = ConsentForm.objects.create(study=study, version=1, text="I agree.")
    Study.objects.filter(pk=study.pk).update(consent_form=form)
    index.catch_up()

    browser, url = make.browser_for(admin), f"/studies/{study.slug}/delete/"
    assert "Nothing was deleted" in browser.post(url, {"slug": "another"}).text
    assert browser.post(url, {"slug": study.slug}).url == "/"
    assert list(Study.objects.listed()) == [kept.study]
    assert Study.objects.count() == 1 + by_a_job
    make.run_jobs()
    assert (Study.objects.get(), Conversation.objects.get().item) == (kept.study, kept)
    assert integrity.check().differences == []
    assert browser.get("/audit/").status_code == 200


def test_a_study_stays_while_anything_rests_on_it(admin, study, panel, item):
    draft = Draft.objects.create()
    draft.studies.add(study)
    assert deleting.why_it_stays(study) == "a release or its draft uses it"
    draft.delete()
    assignment = make.seat(panel[0], item)
    assert deleting.why_it_stays(study) == "a clinician has one of its items open"
    make.submit(panel[0], assignment)
    with pytest.raises(Refusal, match="because it has ratings"):
        deleting.delete(actor=admin, study=study)
    assert make.fresh(study).is_open
