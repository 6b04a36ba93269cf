import pytest

from annotation.agreement.queries import study_report
from annotation.importers.transcripts import add_transcripts
from annotation.items import removal
from annotation.models import Rating, Removal
from annotation.queue import leases
from annotation.ratings.actions import SeatTaken
from annotation.readers.records import Transcript
from annotation.results import loading
from annotation.studies.queries import item_counts
from clinquorum.core.errors import Forbidden
from clinquorum.ops import integrity
from clinquorum.ops.erasure import actions as erasure
from evaluation.clinician_checks import progress
from tests.support import checked, make


def test_an_item_taken_out_is_counted_nowhere_until_it_is_put_back(admin, study, panel):
    kept, out = make.items(study, 2)
    for item in (kept, out):
        make.rate_levels(panel, item, "low low low low")
    browser, url = make.browser_for(admin), f"/studies/{study.slug}/items/{out.pk}/take-out/"
    before = study_report(None, study)
    assert "Say why it is taken out" in browser.post(url, {"reason": " "}).text
    assert "Labels and votes" in browser.post(url, {"reason": "A <b>test</b> chat"}, follow=True).text

    counts = item_counts(study)
    assert (counts["items"], counts["ratings"], counts["taken_out"], Rating.objects.count()) == (1, 4, 1, 8)
    assert list(loading.countable(None, study)) == [kept]
    assert study_report(None, study) != before
    assert make.command("freeze_release", study.slug, "less@1.0.0")["items"] == 1
    listed = browser.get(f"/studies/{study.slug}/items/?state=taken_out").text
    assert "A &lt;b&gt;test&lt;/b&gt; chat" in listed
    for tab in ("", "results/", "agreement/", "download/"):
        assert "1 item was taken out" in browser.get(f"/studies/{study.slug}/{tab}").text
    again = Transcript("test", None, out.external_id, out.conversation.messages, {})
    assert add_transcripts(actor=None, study=study, records=[again]).duplicates == 1

    browser.post(url, {"undo": ""})
    assert (study_report(None, study), item_counts(study)["taken_out"]) == (before, 0)
    assert integrity.check().differences == []


def test_it_leaves_the_queue_and_an_open_rating_is_kept(study, panel, item):
    begun = make.seat(panel[0], item)
    curator = make.clinician(study, make.PSYCHIATRIST, "admin")
    with pytest.raises(Forbidden):
        removal.take_out(actor=curator, study=study, item=item, reason="Unseen")
    removal.take_out(actor=None, study=study, item=item, reason="It says “Opening”")
    with pytest.raises(SeatTaken, match="has taken this item out"):
        make.submit(panel[0], begun)
    assert leases.next_assignment(actor=panel[1], study=study) is None
    assert (
        "Opening" not in make.browser_for(curator).get(f"/studies/{study.slug}/items/?state=taken_out").text
    )

    removal.put_back(actor=None, study=study, item=item)
    assert leases.next_assignment(actor=panel[0], study=study).draft["answers"]

    removal.take_out(actor=None, study=study, item=item, reason="It says “Opening”")
    erasure.erase(actor=None, item=item)
    assert Removal.objects.get().reason == ""


@pytest.mark.any_database
def test_a_clinicians_check_does_not_wait_for_it(db):
    _, sent, raters = checked.audited(4, 4, bots={"blunt": checked.BOTS["blunt"]})
    checked.rate(sent, raters, but=1)
    assert progress.progress(sent, ["blind"])["state"] == "rating"
    removal.take_out(actor=None, study=sent.study, item=sent.study.items.get(stage="blind"), reason="Garbled")
    assert progress.progress(sent, ["blind"])["state"] == "finished"
