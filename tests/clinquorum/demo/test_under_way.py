from datetime import timedelta

from django.utils import timezone

from annotation.models import Study
from annotation.studies import outlook
from clinquorum.demo import under_way
from tests.support import make


def test_the_demos_home_page_has_a_likely_finish(db, admin):
    """The slowest rater has 10 items left, at 2 a day."""
    under_way.seed({})
    under_way.seed({})
    study = Study.objects.get()
    assert outlook.of([study])[study.pk].finish == timezone.localdate() + timedelta(days=5)
    home = make.browser_for(admin).get("/").text
    assert ("Likely finish:" in home, "joined" in home) == (True, False)
