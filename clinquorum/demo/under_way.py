"""A study whose simulated raters are still on its panel, so that the home page can reckon a likely finish."""

from django.utils.crypto import get_random_string

from annotation.importers.transcripts import add_transcripts
from annotation.models import Rating, Study
from annotation.ratings import actions as ratings
from annotation.studies.actions import create_study
from clinquorum.core.models import User
from clinquorum.demo import labelling
from clinquorum.demo.samples import samples

SLUG = "demo-under-way"
ITEMS = 12
# How many items each rater has done. The last is the one who holds the study up.
DONE = {"rater X": 5, "rater Y": 5, "rater Z": 2}


def seed(visitors: dict[str, User]) -> None:
    if Study.objects.filter(slug=SLUG).exists():
        return
    title = "Demo: a study under way, with its likely finish"
    study = create_study(
        actor=None, slug=SLUG, title=title, agree=2, panel=3, stop_early=False, specialties={}
    )
    chosen = samples()[:ITEMS]
    add_transcripts(actor=None, study=study, records=[sample.transcript for sample in chosen])
    raters = [labelling.simulated_member(study, name, "psychiatrist") for name in DONE]
    for rater, done in zip(raters, DONE.values(), strict=True):
        # No one knows it. Without one, they would be listed as not having joined.
        rater.set_password(get_random_string(32))
        rater.save(update_fields=["password"])
        for sample in chosen[:done]:
            ratings.submit(
                actor=rater,
                assignment=labelling.seat(study, study.items.get(external_id=sample.id), rater),
                answers=sample.labels,
                evidence=sample.evidence,
                channel=Rating.Channel.API,
            )
