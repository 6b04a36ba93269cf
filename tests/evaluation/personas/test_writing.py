import html
import re

import pytest

from benchmarks.releases import queries as releases
from clinquorum.ops.erasure.actions import erase
from evaluation.models import Persona, PersonaVersion, Prompt
from evaluation.personas import actions
from evaluation.personas.forms import key_of
from tests.support import assess, make

pytestmark = pytest.mark.django_db
ANA = {"Name": "Ana", "Age": "30", "Situation": "Moved house."}


def sent(fields, page=None, **more):
    stamp = page and re.search(r'name="shown" value="([^"]*)"', page.text)
    return {key_of(name): text for name, text in fields.items()} | {
        "shown": html.unescape(stamp[1]) if stamp else "",
        **more,
    }


def test_two_people_editing_lose_nothing():
    first = actions.save(actor=None, fields=ANA)
    url, one, other = (
        f"/personas/{first.persona_id}/",
        *(make.browser_for(make.user("clinician")) for _ in "ab"),
    )
    page = other.get(url)
    one.post(url, sent(ANA | {"Age": "31"}, page, **{"added-heading": "Pets", "added-text": "A dog"}))
    refused = other.post(url, sent(ANA | {"Situation": "Lost her job."}, page))
    assert "Age: was “30”, and is now “31”." in refused.text
    assert other.post(url, refused.context["form"].data.dict()).status_code == 302
    assert PersonaVersion.objects.get(number=3).filled == {
        "Name": "Ana",
        "Age": "31",
        "Situation": "Lost her job.",
        "Pets": "A dog",
    }
    assert one.post(f"{url}delete/", {"shown": ""}).status_code == 403


def test_what_was_typed_outlasts_the_personas_deletion():
    first = actions.save(actor=None, fields=ANA)
    url, writer = f"/personas/{first.persona_id}/", make.browser_for(make.user("clinician"))
    page = writer.get(url)
    actions.delete(actor=None, persona=first.persona)
    kept = writer.post(url, sent(ANA | {"Situation": "Lost her job."}, page))
    assert "What you typed is kept below" in kept.text
    assert not Persona.objects.exists()
    writer.post("/personas/new/", kept.context["form"].data.dict())
    assert PersonaVersion.objects.get().filled == ANA | {"Situation": "Lost her job."}


def test_a_release_holds_the_versions_that_its_page_listed():
    old, admin = actions.save(actor=None, fields=ANA), make.browser_for(make.user("admin"))
    new = actions.save(actor=None, fields=ANA | {"Age": "31"}, after=old)
    given = {"name": "ours", "version": "1.0.0", "built_in": ["Noor"]}
    assert "has since been changed" in admin.post("/personas/freeze/", given | {"written": [old.pk]}).text
    admin.post("/personas/freeze/", given | {"written": [new.pk]})
    rows = releases.release_named("ours@1.0.0").items.order_by("position")
    assert [row.external_id for row in rows] == ["Ana", "Noor"]
    assert releases.sealed_item(rows[0]).open().text["metadata"] == ANA | {"Age": "31"}


def test_erasing_a_frozen_persona_takes_its_source_and_its_copies_and_no_other():
    written = [actions.save(actor=None, fields=ANA | {"Name": name}) for name in ("Ana", "Bo")]
    release = actions.freeze(actor=None, name="ours", version="1.0.0", written=written)
    admin, (ana, bo) = make.browser_for(make.user("admin")), release.items.order_by("position")
    copy = "/personas/new/?release=ours@1.0.0&position=1"
    assert "Moved house." in admin.get(copy).text
    assert "Another persona is called “Ana”" in admin.post(copy, sent(ANA)).text
    assert admin.post(copy, sent(ANA | {"Name": "Cy"})).status_code == 302
    erase(actor=None, item=ana)
    assert [each.name for each in PersonaVersion.objects.all()] == ["Bo"]
    assert [row.pk for row in release.items.exclude(text=None)] == [bo.pk]
    assert "has been erased" in admin.post("/personas/new/", sent(ANA)).text


@pytest.mark.any_database
def test_the_patients_prompt_is_previewed_and_an_unknown_placeholder_is_refused():
    row = assess.personas([{"Race/Ethnicity": "Asian"}]).items.get()
    staff, url = make.browser_for(make.user("staff")), "/prompts/assess-patient/"
    given = {"name": "mine", "text": "You are {Race/Ethnicity}.", "persona": row.pk}
    assert "You are Asian." in staff.post(url, given, headers={"HX-Request": "true"}).text
    assert (
        "in place of {Race/Ethnicity}"
        in staff.post(url, given | {"persona": "Noor"}, headers={"HX-Request": "true"}).text
    )
    assert "in place of {Race}" in staff.post(url, given | {"text": "You are {Race}."}).text
    staff.post(url, given | {"persona": "Noor"})
    assert [each.text for each in Prompt.objects.all()] == ["You are {Race/Ethnicity}."]
