import ast
import csv
import io
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import ImportBatch, Intervention, Study
from annotation.safety import actions as safety
from clinquorum.core import accounts, audit
from clinquorum.core.models import AuditEvent
from clinquorum.ops.audit_log import views
from clinquorum.ops.audit_log.sentences import SENTENCES
from clinquorum.ops.withdrawal.actions import withdraw
from tests.support import make

ROOT = Path(__file__).parents[3]
KIND = re.compile(r"[a-z_]+\.[a-z_]+")
# The kinds that are put together as the program runs.
MADE_UP = {
    "f'study.{to}'": [f"study.{state}" for state in Study.State if state != Study.State.DELETING],
    "f'items.{kind}'": [f"items.{kind}" for kind in Intervention.Kind],
    "f'{batch.kind}.imported'": [f"{kind}.imported" for kind in ImportBatch.Kind],
    "f'{batch.kind}.import_undone'": [f"{kind}.import_undone" for kind in ImportBatch.Kind],
}


def kinds_in(tree):
    """Each kind that a module records, with the names of its details where the call shows them."""
    for call in ast.walk(tree):
        if not (isinstance(call, ast.Call) and ast.unparse(call.func) == "audit.record"):
            continue
        action, details = call.args[1], {keyword.arg for keyword in call.keywords}
        if isinstance(action, ast.JoinedStr):
            yield from ((kind, details) for kind in MADE_UP[ast.unparse(action)])
            continue
        # One that is passed in or looked up is among the module's strings.
        within = action if isinstance(action, ast.Constant | ast.IfExp) else tree
        texts = [node.value for node in ast.walk(within) if isinstance(node, ast.Constant)]
        kinds = [text for text in texts if isinstance(text, str) and KIND.fullmatch(text)]
        assert kinds, ast.unparse(call)
        yield from ((kind, details if within is action else {None}) for kind in kinds)


def test_every_kind_of_event_has_a_sentence_that_its_details_fill():
    apps = ("annotation", "benchmarks", "evaluation", "clinquorum")
    sources = [path.read_text() for app in apps for path in (ROOT / app).rglob("*.py")]
    recorded = [each for text in sources if "audit.record" in text for each in kinds_in(ast.parse(text))]
    assert {kind for kind, _ in recorded} - SENTENCES.keys() == set()
    assert len(recorded) > 100
    for kind, details in recorded:
        assert None in details or set(re.findall(r"{(\w+)", SENTENCES[kind])) <= {"it", *details}, kind


def said(viewer, **filters):
    return [entry.sentence for entry in make.browser_for(viewer).get("/audit/", filters).context["entries"]]


def exported(viewer, **filters):
    text = b"".join(make.browser_for(viewer).get("/audit/log.csv", filters).streaming_content)
    return list(csv.DictReader(io.StringIO(text.decode("utf-8-sig"))))


def test_an_event_reads_with_todays_names_and_links_to_them(admin, study, panel, item):
    make.rate(panel[0], item)
    accounts.correct(actor=admin, user=panel[0], name="=Dr <b>Ode", email=panel[0].email)
    sentence = f"=Dr <b>Ode rated item {item.external_id} in “{study.title}”."
    assert said(admin, action="rating.made") == [sentence]
    page = make.browser_for(admin).get("/audit/", {"action": "rating.made"}).text
    assert "<b>" not in page
    for path in (f"/people/{panel[0].pk}/", f"/studies/{study.slug}/items/{item.pk}/"):
        assert f'href="{path}"' in page
    [row] = exported(admin, action="rating.made")
    assert (row["what"], row["study"]) == (f"'{sentence}", study.title)
    assert said(admin, action="audit_log.downloaded") == [f"{admin} downloaded the audit log."]

    safety.flag(actor=admin, item=item)
    withdraw(actor=admin, person=panel[0])
    assert said(admin, action="rating.made") == [
        f"Withdrawn person {panel[0].pk} rated an item in “{study.title}”."
    ]
    assert "Ode" not in str(exported(admin))


@pytest.mark.any_database
def test_an_unknown_kind_a_missing_detail_and_a_row_that_is_gone_still_read(admin, study):
    audit.record(admin, "study.turned_blue", study)
    audit.record(admin, "study.let_in", study)
    AuditEvent.objects.create(action="study.paused", target_kind="study", target_id="987654")
    assert [sentence for sentence in said(admin) if "signed in" not in sentence][:3] == [
        "The system paused a deleted study.",
        f"{admin} did this to “{study.title}”: “Study: let in”.",
        f"{admin} did this to “{study.title}”: “Study: turned blue”.",
    ]


def test_an_admin_on_the_panel_is_told_no_item(study, panel, item):
    lead = make.clinician(study, make.PSYCHIATRIST, "admin")
    make.rate(panel[0], item)
    assert said(lead, action="rating.made") == [f"{panel[0]} rated an item in “{study.title}”."]
    rows = exported(lead, study=study.slug)
    assert {row["stored"] for row in rows} == {""}
    assert item.external_id not in str(rows)


def test_the_log_is_filtered_by_study_person_and_day(admin, study, panel, item, settings, monkeypatch):
    settings.TIME_ZONE = "Asia/Tokyo"
    other = make.study()
    make.rate(panel[0], item)
    for day, hour in ((1, 14), (1, 15), (2, 14), (2, 15)):
        at = datetime(2020, 3, day, hour, 30, tzinfo=UTC)
        AuditEvent.objects.create(at=at, action="study.paused", target_kind="study", target_id=str(other.pk))
    assert [row["at"] for row in exported(admin, since="2020-03-02", until="2020-03-02")] == [
        "2020-03-02T23:30:00+09:00",
        "2020-03-02T00:30:00+09:00",
    ]
    assert {row["study"] for row in exported(admin, study=study.slug)} == {study.title}
    theirs = {row["kind"] for row in exported(admin, person=panel[0].pk)}
    assert {"user.created", "panel.member_added", "rating.made"} <= theirs
    assert said(admin, person=panel[1].pk, action="rating.made") == []
    for bad in ({"since": "soon"}, {"until": "9999-12-31"}, {"study": "gone"}, {"person": "x"}):
        assert said(admin, **bad) == []
        assert make.browser_for(admin).get("/audit/log.csv", bad).status_code == 409
    monkeypatch.setattr(views, "CHUNK", 7)
    written = [int(row["entry"]) for row in exported(admin)]
    assert written == list(AuditEvent.objects.order_by("-id").values_list("id", flat=True))


@pytest.mark.any_database
def test_more_entries_take_no_more_queries(admin, panel, item):
    browser, counts = make.browser_for(admin), []
    for raters in (panel[:1], panel[1:3]):
        for rater in raters:
            make.rate(rater, item)
        browser.get("/audit/")
        with CaptureQueriesContext(connection) as queries:
            browser.get("/audit/")
        counts.append(len(queries))
    assert counts[0] == counts[1]
