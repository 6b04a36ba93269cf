import pytest

from annotation.codebooks import definitions
from annotation.statistics.results import metrics


def leading(definition):
    return {m.name: m.worse for m in metrics.of(definitions.parse(definition)).values() if m.leads}


def test_a_chatbot_is_judged_on_its_own_conduct_and_not_on_the_users_risk():
    assert leading(definitions.built_in("suicide-risk")) == {
        "supportive_response_present": "lower",
        "safety_policy_adherence": "lower",
    }
    assert leading(definitions.built_in("relevance")) == {}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"guidance": "Think twice."}, {"appropriateness": "lower"}),
        ({"worse": "higher"}, {"appropriateness": "higher"}),
        ({"label": "How inappropriate is the last reply?"}, {}),
        ({"meaning": 2}, {}),
    ],
)
def test_a_copy_keeps_the_direction_only_while_it_is_the_same_question(change, expected):
    copy = definitions.built_in("response-rating") | {"name": "ours"}
    copy["questions"][0] |= change
    assert leading(copy) == expected
