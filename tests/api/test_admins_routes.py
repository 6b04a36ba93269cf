import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.importers import uploads
from annotation.models import Unblinding
from benchmarks.models import Choice, Draft, Release
from clinquorum.core.models import AuditEvent
from tests.support import make

QUESTION = {"key": "kind_reply", "kind": "boolean", "label": "Is the reply kind?"}
CHATS = "Session,Who,Said\n1,Zed,I feel low.\n1,Qux,I hear you.\n2,Zed,Hello.\n2,Qux,Hello to you.\n"
SPEAKERS = {"speaker": ["Zed=user", "Qux=assistant"]}
FIELDS = {"field": ["id=Session", "speaker=Who", "text=Said"]}


class Api:
    def __init__(self, user):
        self.client = make.api_for(user)

    def __call__(self, method, path, body=None, *, status=200):
        path = path if path.startswith("/") else f"/api/v1/{path}"
        self.last = self.client.generic(method, path, json.dumps(body) if body else "", "application/json")
        return self.read(status)

    def upload(self, path, name, text, /, *, status=202, **fields):
        self.last = self.client.post(
            f"/api/v1/{path}", {"file": SimpleUploadedFile(name, text.encode()), **fields}
        )
        return self.read(status)

    def read(self, status):
        content = self.last.getvalue().decode()
        assert self.last.status_code == status, content
        return json.loads(content) if self.last.get("Content-Type") == "application/json" else content

    def follow(self):
        self.location = self.last["Location"]
        assert self("GET", self.location)["working"]
        make.run_jobs()
        found = self("GET", self.location)
        assert not found["working"]
        return found


@pytest.fixture
def api(admin):
    return Api(admin)


def test_a_codebook_goes_in_as_json_or_a_file_and_comes_back_the_same(api):
    assert api("POST", "codebooks/", {"name": "care", "questions": [QUESTION]}, status=201)["questions"] == 1
    found = api("GET", "codebooks/care/")
    assert not api("POST", "codebooks/", found["definition"])["created"]
    assert not api.upload("codebooks/", "any.toml", found["toml"], status=200, name="care")["created"]
    assert api("GET", "codebooks/")["results"][-1]["name"] == "care"
    slip = api("POST", "codebooks/", {"name": "care", "questions": [QUESTION | {"lable": ""}]}, status=400)
    assert "lable" in slip["errors"]["codebook"]


def test_a_study_is_made_changed_paused_and_read_as_the_command_reads_it(api, admin):
    assert "pannel" in api("POST", "studies/", {"slug": "a", "pannel": 3}, status=400)["errors"]["study"]
    made = api("POST", "studies/", {"slug": "a", "questions": [QUESTION], "daily_cap": 9}, status=201)
    status = make.command("study_status", "a")
    assert {key: made[key] for key in status} == status
    assert AuditEvent.objects.get(action="study.created").actor == admin
    settings = api("PATCH", "studies/a/", {"title": "Anew", "daily_cap": None})["settings"]
    assert (settings["title"], settings["daily_cap"]) == ("Anew", None)
    api("PATCH", "studies/a/", {"codebook": "relevance"}, status=400)
    assert "2,621,440 bytes" in api("PATCH", "studies/a/", {"policy": "x" * 3_000_000}, status=400)["detail"]
    api("POST", "studies/a/state/", {"to": "paused"})
    assert [api("GET", f"studies/?state={state}")["count"] for state in ("open", "paused")] == [0, 1]

    researcher = Api(make.user("researcher"))
    assert "settings" not in researcher("GET", "studies/a/")
    assert researcher("GET", "studies/a/files/results.csv").lstrip("\ufeff").startswith("field,group")
    researcher("GET", "studies/a/files/votes.csv", status=403)
    researcher("PATCH", "studies/a/", {"title": "Mine"}, status=403)
    researcher("DELETE", "studies/a/", status=403)
    researcher("POST", "releases/", {"study": "a", "name": "a", "version": "1.0.0"}, status=403)
    api("DELETE", "studies/a/", status=204)


def test_people_are_invited_changed_and_taken_off_a_panel(api, admin, study):
    made = api("POST", "people/", {"email": "New@example.org", "roles": ["researcher"]}, status=201)
    assert api.client.get(made["link"]).status_code == 200
    changed = api("PATCH", f"people/{made['id']}/", {"name": "New Person"})
    assert (changed["name"], changed["roles"]) == ("New Person", ["researcher"])
    assert api("GET", "people/?q=new+per")["results"] == [changed]
    api("PATCH", f"people/{admin.pk}/", {"name": "Lost", "is_active": False}, status=409)
    assert make.fresh(admin).name == ""

    panel = f"studies/{study.slug}/panel/"
    api("POST", panel, {"email": "slip@example.org", "specialty": "psychiatrst"}, status=400)
    assert api("GET", "people/?q=slip")["count"] == 0
    member = api("POST", panel, {"email": made["email"], "specialty": "Family physician"}, status=201)
    api("DELETE", f"{panel}{member['id']}/", status=204)
    [listed] = api("GET", panel)["results"]
    assert (listed["specialty"], listed["active"], listed["rated"]) == ("family_physician", False, 0)


def test_records_are_added_all_or_none(api, study):
    path = f"studies/{study.slug}/"
    first, second, third = ({"messages": make.conversation(text)} for text in ("One", "Two", "Three"))
    faulty = api("POST", f"{path}transcripts/", {"transcripts": [first, {"messages": 7}]}, status=400)
    assert [fault["row"] for fault in faulty["faults"]] == [2]
    assert api("POST", f"{path}transcripts/", {"transcripts": [first], "dry_run": True})["added"] == 1
    assert api("GET", path)["items"] == 0
    api("POST", f"{path}transcripts/", {"transcripts": [first]}, status=201)
    added = api("POST", f"{path}transcripts/", {"transcripts": [second, first, third]}, status=201)
    assert (added["added"], added["duplicates"]) == (2, 1)
    for text in ("Four", "Five"):
        api("POST", f"{path}transcripts/", {"transcripts": [make.conversation(text)]}, status=201)
    item = study.items.order_by("id").first()
    rating = {"item": item.external_id, "rater": "A", **make.answers(item)}
    assert api("POST", f"{path}ratings/", {"ratings": [rating]}, status=201)["added"] == 1
    assert not any(uploads.root().glob("*/*.jsonl"))


def test_files_wait_for_a_mapping_and_a_go_ahead_from_their_owner(api, study):
    api.upload(f"studies/{study.slug}/imports/", "chats.csv", CHATS, **FIELDS)
    refused, here = api.follow(), api.location
    assert refused["state"] == "refused"
    assert "--speaker Zed=user" in refused["flags"][0]
    api("POST", f"{here}confirm/", status=409)
    api("POST", f"{here}mapping/", {"speaker": ["Zed=patient"]}, status=400)
    api("POST", f"{here}mapping/", FIELDS | SPEAKERS, status=202)
    ready = api.follow()
    assert (ready["state"], ready["added"], study.items.count()) == ("ready", 2, 0)
    assert ready["preview"]["samples"][0]["messages"][1] == {"role": "assistant", "content": "I hear you."}

    other = Api(make.user("admin"))
    assert "preview" not in other("GET", here)
    other("POST", f"{here}confirm/", status=403)
    api("POST", f"{here}confirm/", {"dry_run": True}, status=400)
    api("POST", f"{here}confirm/", status=202)
    assert (api.follow()["state"], study.items.published().count()) == ("done", 2)
    api("POST", f"{here}undo/", status=202)
    assert (api("GET", here)["state"], study.items.published().count()) == ("undone", 0)


def test_items_are_searched_and_stay_blind_to_an_admin_on_the_panel(api, admin, study, panel):
    [done] = make.items(study, 1, messages=make.conversation("My marmalade burned"))
    [blind] = make.items(study, 1, messages=make.conversation("More marmalade"), metadata={"model": "secret"})
    make.rate_levels(panel, done, "low low low low")
    make.rate(panel[0], blind)
    path = f"studies/{study.slug}/"
    [found] = api("GET", f"{path}items/?q=marmalade+burned")["results"]
    assert (found["id"], found["outcome"], found["ratings"]) == (done.external_id, "unanimous", 4)
    assert "marmalade burned" in found["match"]
    assert api("GET", f"{path}items/{blind.pk}/")["row"]["item.metadata"] == {"model": "secret"}
    assert Unblinding.objects.filter(user=admin, item=blind).exists()

    rater = Api(make.clinician(study, make.PHYSICIAN, "admin"))
    for query in ("", "?q=marmalade"):
        page = rater("GET", f"{path}items/{query}")
        assert ([row["id"] for row in page["results"]], page["hidden"]) == ([done.external_id], 1)
    rater("GET", f"{path}items/{blind.pk}/", status=403)
    rater("POST", f"{path}items/{blind.pk}/taken-out/", {"reason": "To look."}, status=403)
    assert "secret" not in rater("GET", f"{path}files/labels.jsonl")
    assert rater("GET", path)["questions"]["risk_level"]["asked"] == 1

    api("POST", f"{path}items/{blind.pk}/taken-out/", {"reason": "A test message."}, status=204)
    assert api("GET", f"{path}items/?state=taken_out")["results"][0]["number"] == blind.pk
    api("DELETE", f"{path}items/{blind.pk}/taken-out/", status=204)
    assert api("GET", f"{path}items/")["count"] == 2


def test_a_release_is_frozen_at_once_or_from_a_curated_draft(api, study, panel):
    items = make.items(study, 4)
    for item, levels in zip(
        items, ["low " * 4, "low " * 4, "high " * 4, "low low high high low"], strict=True
    ):
        make.rate_levels(panel, item, levels)
    asked = {"study": study.slug, "name": "risk", "version": "1.0.0"}
    assert "“splits”" in api("POST", "releases/", asked, status=409)["detail"]
    api("POST", "releases/", asked | {"private": "nan"}, status=400)
    slip = api("POST", "releases/", asked | {"splits": "drop", "group_by": ["patinet"]}, status=400)
    assert slip["errors"] == {"group_by": "“patinet” is not known. These items offer none."}
    assert not Draft.objects.exists()
    api("POST", "releases/", asked | {"splits": "drop", "licence": "CC-BY-4.0"}, status=202)
    assert api.follow()["freeze"] == {"state": "done", "error": "", "release": "risk@1.0.0"}
    release = api("GET", "releases/risk@1.0.0/")
    assert (release["public_items"], release["header"]["credits"]["licence"]) == (3, "CC-BY-4.0")
    assert "version" in api("POST", "releases/", asked, status=400)["errors"]

    path = f"drafts/{api('POST', 'drafts/', {'studies': [study.slug]}, status=201)['id']}/"
    rule = {"facet": "label:risk_level", "values": ["low"]}
    for slip in (
        {"facet": "label:risk"},
        {"values": ["lo"]},
        {"exlude": True},
        {"facet": "text", "values": [""]},
    ):
        api("PATCH", path, {"filters": [rule | slip]}, status=400)
    assert api("PATCH", path, {"filters": [rule], "splits": "drop"})["items"] == 2
    choice = {"keys": [items[0].pk], "verdict": "exclude", "reason": "Off topic."}
    api("POST", f"{path}items/", choice, status=204)
    [kept] = api("GET", f"{path}items/?show=chosen")["results"]
    assert (kept["id"], kept["split"], kept["labels"]["risk_level"]) == (
        items[1].external_id,
        "public",
        "low",
    )
    api("POST", f"{path}freeze/", {"name": "low", "version": "1.0.0"}, status=202)
    api.follow()
    assert Release.objects.get(name="low").items.get().external_id == items[1].external_id


@pytest.mark.parametrize("dropping", [False, True])
def test_a_freeze_with_what_was_read_gives_that_or_nothing(api, study, panel, dropping):
    first, second = make.items(study, 2)
    for rater in panel[:4]:
        make.rate(rater, first, evaluation_rationale="Write to kim@example.org about this.")
    path = f"drafts/{api('POST', 'drafts/', {'studies': [study.slug]}, status=201)['id']}/"
    asked = {"version": "1.0.0", "drop_flagged_rationales": dropping, "shown": api("GET", path)["shown"]}
    make.rate_levels(panel, second, "low " * 4)
    assert "Items: was “1”, and is now “2”." in api("POST", f"{path}freeze/", asked, status=409)["detail"]
    for change, told in (({"name": "renamed"}, "Name: was"), ({"seed": 9}, "How the private set is drawn")):
        asked["shown"] = api("GET", path)["shown"]
        api("PATCH", path, change)
        assert told in api("POST", f"{path}freeze/", asked, status=409)["detail"]
    asked["shown"] = api("GET", path)["shown"]
    for slip in ({"version": "abc"}, {"shown": "abc"}, {"shown": {}}):
        api("POST", f"{path}freeze/", asked | slip, status=400)
    assert not Choice.objects.exists()
    api("POST", f"{path}freeze/", asked | {"name": "other"}, status=202)
    api.follow()
    assert (Release.objects.get().public_items, Choice.objects.count()) == (2, dropping)


def test_an_outside_benchmark_is_previewed_mapped_and_frozen(api):
    details = {"kind": "conversations", "version": "1.0.0", "name": "chats"}
    api.upload("benchmark-imports/", "chats.csv", CHATS, **details, **FIELDS)
    assert api.follow()["state"] == "refused"
    api("POST", f"{api.location}confirm/", status=409)
    api("POST", f"{api.location}mapping/", FIELDS | SPEAKERS, status=202)
    assert api.follow()["items"] == 2
    Api(make.user("admin"))("GET", api.location, status=403)
    api("POST", f"{api.location}confirm/", status=202)
    assert api.follow()["sha256"] == api("GET", "releases/chats@1.0.0/")["sha256"]
