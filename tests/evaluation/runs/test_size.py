import pytest

from clinquorum.core.errors import Refusal
from evaluation.runs import plan
from tests.support import releases, runs


def test_setups_are_counted_before_any_is_built(db, server, monkeypatch):
    release, endpoint = releases.of_levels("low"), runs.endpoint(server)

    def check(count):
        plan.Plan(release, "label", [endpoint], temperatures=[n / count for n in range(count)]).check(None)

    check(500)
    monkeypatch.setattr(plan, "Condition", None)
    for count in (501, 20_000):
        with pytest.raises(Refusal, match="up to 500 setups"):
            check(count)
