"""One of each kind of data that 0.1.0 could not store, and what an installation reads of them."""

import json

from django.urls import reverse

from annotation.items import listing
from annotation.models import Study
from clinquorum.core.models import User
from evaluation.endpoints import keys
from evaluation.models import Chat, Endpoint, PersonaVersion, Run
from evaluation.personas import actions as personas
from tests.support import assess, checked, instrument, make, role_play, runs
from tests.support.bot import Bot
from tests.support.endpoint import Server

ADMIN = "admin@example.org"
DESCRIBED = {"name": "described", "headers": {"X-Api-Key": "{key}"}}
SEARCHES = ("cannot SLEEP", '"says calm"', "café")


def add():
    make.user("admin", email=ADMIN)
    instrument.rated_study(show=["category"])
    make.command("freeze_release", "whole", "whole@1.0.0", "--splits", "keep", "--private", "0.25")

    _, sent, raters = checked.audited(6, 12)
    checked.rate(sent, raters)
    make.run_jobs()

    written = personas.save(actor=None, fields={"Name": "Robin", "Background": "Made up. Sleeps badly."})
    release = personas.freeze(actor=None, name="personas", version="1.0.0", written=[written])
    assess.finished(release, {"listener": assess.KIND}, patient=assess.speaking("I am {name}.", "Tired."))

    with Bot(makes_sessions=True) as bot, Server(json.dumps(assess.GOOD)) as judge:
        described = bot.register(**DESCRIBED)
        described.sealed_key = keys.seal("a made-up key")
        described.save()
        scripts = assess.scripts([["One", "Two"], ["Three"]], "scripts@1.0.0")
        more = {"codebook": assess.offered(assess.CODEBOOK), "judges": [runs.endpoint(judge)]}
        runs.worked(scripts, described, protocol="assess", **more)

        study = make.study("played")
        role_play.turn_on(study, described)
        author = make.clinician(study)
        role_play.played(author, study, "I felt low at the café.", "It has passed.")
        role_play.talk(author, study, "This one is unfinished.")


def read():
    admin = User.objects.get(email=ADMIN)
    browser, api = make.browser_for(admin), make.api_for(admin)
    described, found = Endpoint.objects.get(name=DESCRIBED["name"]), Run.objects.order_by("id")
    check = api.get(reverse("api_run_audit", args=[found.get(release__name="conversations-1").pk])).json()
    pages = [reverse(name, args=[run.pk]) for run in found for name in ("run", "report", "run_audit")]
    pages += [reverse("personas"), reverse("role_play_settings", args=["played"])]
    pages += [reverse("endpoint", args=[described.pk])]
    return {
        "check": [check["size"], check["population"], bool(check["figures"])],
        "described": [described.base_url[-5:], described.headers, keys.unseal(described.sealed_key)],
        "personas": [each.fields for each in PersonaVersion.objects.order_by("id")],
        "role_play": [[chat.state, chat.messages, bool(chat.item)] for chat in Chat.objects.order_by("id")],
        "pages_that_fail": [page for page in pages if browser.get(page, follow=True).status_code != 200],
        "found": {
            words: sum(listing.find(None, study, search=words).count() for study in Study.objects.all())
            for words in SEARCHES
        },
    }
