"""“Run it again” gives a run that the gate can compare."""

import html
import re

import pytest

from evaluation.gate import pairing
from evaluation.models import Endpoint, Run
from tests.support import assess, forms, make

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


def test_the_form_starts_from_every_setting_and_says_which_have_gone():
    settings = {"max_turns": 4, "repeats": 2, "ask": "each", "by": ["Risk"], "temperatures": [0.5]}
    bots, staff = {"bot": assess.KIND}, make.browser_for(make.user("staff"))
    old = assess.finished(assess.personas(1), bots, patient=assess.speaking("Hi"), **settings)
    link = re.search(r'href="([^"]+)"\s*>Run it again', staff.get(f"/runs/{old.pk}/").text)
    address = html.unescape(link[1])

    page = staff.get(address)
    assert "change only the chatbot" in page.text
    forms.form_in(page, "Start the run").send()
    new = Run.objects.exclude(pk=old.pk).get()
    assert (pairing.difference(old, new), new.options, new.repeats) == ("", old.options, 2)
    assert [(each.model, each.temperature) for each in new.conditions.all()] == [("bot", 0.5)]

    Endpoint.objects.filter(name__in=["judge", "patient"]).update(registered=False)
    assert "Its judges and patient can no longer be chosen" in staff.get(address).text
