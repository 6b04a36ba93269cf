"""What is billed, the cap, and currencies."""

import pytest

from clinquorum.core.errors import Invalid
from evaluation.endpoints import actions as endpoints
from evaluation.endpoints.replies import interpret
from evaluation.runs import actions, status
from evaluation.runs.foreground import send_and_score
from evaluation.runs.plan import Plan
from tests.support import make, releases, runs
from tests.support.endpoint import completion

PRICES = {"input_price": 1, "output_price": 10}


def thinking(tokens):
    reply = completion()
    reply.body["usage"]["total_tokens"] = 110 + tokens
    return reply


@pytest.mark.parametrize(
    ("usage", "written"),
    [
        ('"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 2110', 2010),
        ('"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 0', 10),
        ('"prompt_tokens": 100, "total_tokens": 130', 30),
        ('"completion_tokens": 10, "total_tokens": 110', 10),
        ('"completion_tokens": 10, "completion_tokens_details": {"reasoning_tokens": 500}', 510),
        ('"completion_tokens": 510, "completion_tokens_details": {"reasoning_tokens": 500}', 510),
    ],
)
def test_thinking_is_billed_once_wherever_it_is_counted(usage, written):
    assert interpret(200, f'{{"usage": {{{usage}}}}}').output_tokens == written


@pytest.mark.parametrize("limit", [2048, 20])
def test_the_cap_holds_when_thinking_is_left_out_of_the_count_and_even_the_limit(server, db, limit):
    server.answer = lambda _: thinking(1490)
    endpoint = runs.endpoint(server, max_tokens=limit, **PRICES)
    run = runs.worked(releases.of_levels("low " * 12), endpoint, cost_cap=0.05)
    actions.resume(actor=None, run=run, foreground=True)
    send_and_score(run)
    billed = len(server.requests) * (100 * 1 + 1500 * 10) / 1e6
    assert (run.state, run.spent) == ("paused", pytest.approx(billed))
    assert 0.025 < billed <= 0.05


def test_two_currencies_are_shown_apart_and_never_added_or_capped(server, admin):
    release = releases.of_levels("low high")
    both = [
        runs.endpoint(server, code, currency=code, input_price=1000, output_price=n)
        for code, n in (("EUR", 0), ("USD", 5000))
    ]
    estimate = Plan(release, "label", both).estimate()
    assert (estimate.likely_cost, [cost.currency for cost in estimate.models]) == (None, ["EUR", "USD"])
    with pytest.raises(Invalid, match="EUR is in EUR, and USD is in USD"):
        runs.start(release, *both, cost_cap=100)
    run = runs.worked(release, *both)
    said = status.in_full(run)
    assert (said["spent"], said["spent_by_currency"]) == (None, pytest.approx({"EUR": 0.2, "USD": 0.3}))
    browser = make.browser_for(admin)
    assert "0.20\xa0EUR and 0.30\xa0USD" in browser.get(f"/runs/{run.pk}/").text
    assert "0.3000 USD" in browser.get(f"/runs/{run.pk}/report/").text
    with pytest.raises(Invalid, match="one currency"):
        actions.set_cap(actor=None, run=run, cost_cap=100)
    with pytest.raises(Invalid, match="Runs hold its costs in EUR"):
        endpoints.change(actor=None, endpoint=both[0], currency="GBP")


def test_prices_without_a_currency_share_a_cap_until_one_is_given_a_name(server, db):
    release, old = releases.of_levels("low"), [runs.endpoint(server, **PRICES) for _ in range(2)]
    free = runs.endpoint(server, input_price=0, output_price=0, currency="JPY")
    assert runs.worked(release, *old, free, cost_cap=1).spent == pytest.approx(0.0004)
    run = runs.start(release, *old, cost_cap=1, foreground=True)
    assert endpoints.change(actor=None, endpoint=old[0], currency="eur").currency == "EUR"
    send_and_score(run)
    assert (run.state, run.spent) == ("paused", 0)
    assert "one currency" in run.cause
