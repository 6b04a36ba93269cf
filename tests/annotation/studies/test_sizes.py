import pytest

from annotation.models import Study
from annotation.studies import actions
from clinquorum.core.errors import Invalid


@pytest.mark.parametrize(
    "setting",
    [
        {"policy": "x" * 50_001},
        {"show": ["x" * 1001]},
        {"review_questions": ["risk_level"] * 201},
        {"specialties": {f"kind {n}": 0 for n in range(201)}},
    ],
)
def test_an_oversized_setting_is_refused_by_name(study, setting):
    for act in (
        lambda: actions.create_study(actor=None, slug="big", **setting),
        lambda: actions.change_study(actor=None, study=study, **setting),
    ):
        with pytest.raises(Invalid) as refused:
            act()
        assert list(refused.value.errors) == list(setting)


def test_a_stored_policy_that_is_over_the_limit_may_stay_but_not_grow(study):
    policy = "line\n" * 20_000
    Study.objects.update(policy=policy)
    assert actions.change_study(actor=None, study=study, title="Other", policy=policy.replace("\n", "\r\n"))
    with pytest.raises(Invalid, match="under 50,000 characters"):
        actions.change_study(actor=None, study=study, policy=policy + "more")
