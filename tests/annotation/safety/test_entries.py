import pytest
from django.db import IntegrityError, transaction

from annotation.models import Alert, AlertEntry, Note
from annotation.safety import actions
from clinquorum.core.models import AuditEvent
from clinquorum.ops.erasure.actions import erase
from tests.support import make

DONE = "Phoned the <on-call> team."


@pytest.fixture
def path(panel, item):
    actions.raise_danger(actor=panel[0], item=item)
    return f"/alerts/{Alert.objects.get().pk}/"


def test_what_was_done_stands_with_who_and_when_until_the_conversation_is_erased(admin, item, path):
    browser = make.browser_for(admin)
    for refused in (" ", "x" * 4001):
        page = browser.post(path, {"write": "", "text": refused})
        assert page.context["form"].errors
    assert "x" * 4001 in page.text
    page = browser.post(path, {"acknowledge": "", "text": DONE}, follow=True)
    assert "Phoned the &lt;on-call&gt; team." in page.text
    assert Alert.objects.get().acknowledged_by == AlertEntry.objects.get().author == admin
    assert "Phoned" not in str(list(AuditEvent.objects.values()))
    for change in (lambda rows: rows.update(author=make.user()), lambda rows: rows.delete()):
        with pytest.raises(IntegrityError), transaction.atomic():
            change(AlertEntry.objects.all())

    erase(actor=admin, item=item)
    assert "Erased with the conversation" in browser.get(path).text
    assert "nothing more is stored" in browser.post(path, {"write": "", "text": DONE}).text
    assert list(Note.objects.values_list("texts", flat=True)) == [{}]


def test_an_admin_on_the_panel_neither_reads_nor_writes_until_they_recuse(admin, study, path):
    make.browser_for(admin).post(path, {"write": "", "text": DONE})
    lead = make.browser_for(make.clinician(study, make.PSYCHIATRIST, "admin"))
    assert "Phoned" not in lead.get(path).text
    assert lead.post(path, {"write": "", "text": "Mine."}).status_code == 403
    assert "Phoned" in lead.post(path, {"recuse": ""}, follow=True).text
