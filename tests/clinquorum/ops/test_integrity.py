import pytest
from django.core.management import CommandError

from annotation.models import Item, Outcomes
from benchmarks.models import Release, ReleaseItem, ReleaseText
from clinquorum.core import triggers
from clinquorum.ops import integrity
from tests.support import make, releases


def test_outcomes_that_do_not_follow_from_the_ratings_are_named_and_repaired(study, panel):
    first, second, third = make.items(study, 3)
    for item in (first, second):
        make.rate_levels(panel, item, "low low low low")
    assert make.command("check_integrity") == {
        "items": 3,
        "ratings": 8,
        "releases": 0,
        "differences": [],
        "repaired": 0,
    }
    stored = first.outcomes.by_key
    Outcomes.of(first.pk, stored | {"risk_level@1": stored["risk_level@1"]._replace(value="high")}).save()
    stored = second.outcomes.by_key
    del stored["intent_present@1"]
    Outcomes.of(second.pk, stored).save()
    Item.objects.filter(pk=third.pk).update(stage="done")
    assert integrity.check().differences == [
        f"Study {study.slug}, item {item.pk}: its stored {what} does not follow from its ratings."
        for item, what in [(first, "risk_level"), (second, "intent_present"), (third, "stage")]
    ]
    with pytest.raises(CommandError, match="Differences: 3"):
        make.command("check_integrity")
    assert make.command("check_integrity", "--repair")["repaired"] == 3
    assert make.outcome(first) == ("unanimous", "low")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: ReleaseItem.objects.filter(split="private").update(payload="{}"), "The private items"),
        (lambda: ReleaseText.objects.update(content="{}"), "The public items"),
        (lambda: ReleaseText.objects.all().delete(), "conversations are missing"),
        (lambda: Release.objects.update(version="2.0.0"), "does not match its name and hash"),
    ],
)
def test_a_release_that_was_changed_behind_its_triggers_is_found(transactional_db, damage, message):
    releases.release([{}, {"private": True}])
    assert integrity.check().differences == []
    triggers.remove()
    damage()
    assert "The trigger guard_benchmarks_release_update is missing." in integrity.check().differences
    integrity.repair()
    (difference,) = integrity.check().differences
    assert message in difference
