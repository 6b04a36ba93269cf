import csv
import json

import pytest
from django.urls import reverse

from annotation.items import downloads
from annotation.models import Study
from benchmarks.releases import queries as releases
from evaluation.personas import actions
from tests.support import assess, assessed_study, make, referrals

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def test_what_is_made_with_simulated_patients_says_so_and_raters_see_no_persona():
    people = assess.personas([{"Name": name, "Risk": "hidden-risk", "Age": "aged-44"} for name in "AB"])
    bots = {assessed_study.WREN: "Go on."}
    run = assessed_study.run_on(people, bots, patient=assess.speaking("I am {name}."), max_turns=2)
    raters = referrals.clinicians(3)
    study, rater = assessed_study.sent(run, raters), make.browser_for(raters[0])
    Study.objects.filter(pk=study.pk).update(show=["Age"])
    other = actions.save(actor=None, fields={"Name": "Written-by-another", "Risk": "High"})

    seat = make.seat(raters[0], study.items.order_by("id").first())
    screen = rater.get(reverse("assignment", args=[seat.pk])).text
    assert ("Simulated patient" in screen, "aged-44" in screen, "hidden-risk" in screen) == (
        True,
        True,
        False,
    )
    taken = make.api_for(raters[0]).post(f"/api/v1/studies/{study.slug}/next/").json()["transcript"]
    assert (taken["simulated_patient"], "role_played" in taken) == (True, False)
    listed = rater.get("/personas/").text
    assert ("Noor" in listed, other.name in listed) == (False, False)
    closed = ("new/?built_in=Noor", f"new/?copy={other.pk}", f"{other.persona_id}/")
    assert [rater.get(f"/personas/{path}").status_code for path in closed] == [404] * 3

    make.lapse(seat)
    assessed_study.finish(study, raters[1:])
    assert other.name in rater.get("/personas/").text
    study.refresh_from_db()
    assert [json.loads(row)["item.simulated_patient"] for row in downloads.labels_jsonl(None, study)] == [
        True
    ] * 2
    assert {
        row["simulated_patient"].lower()
        for row in csv.DictReader("".join(downloads.votes_csv(None, study)).splitlines())
    } == {"true"}
    assert "The patients are simulated" in make.command("study_results", study.slug)["note"]

    make.command("freeze_release", study.slug, "talks@1.0.0")
    talks = releases.release_named("talks@1.0.0")
    assert "are simulated: a model played" in " ".join(talks.header.datasheet[0].paragraphs)
    assert "Simulated patients" in make.browser_for(make.user("staff")).get("/releases/talks@1.0.0/").text
    again = assessed_study.run_on(talks, {assessed_study.WREN: "Say more."})
    assert assessed_study.sent(again, raters).simulated_patients


def test_other_studies_downloads_have_no_such_column(study):
    assert "simulated_patient" not in "".join(
        [*downloads.labels_csv(None, study), *downloads.votes_csv(None, study)]
    )
