import hashlib
from collections import Counter

import pytest

from annotation.items import sampling
from annotation.queue import leases
from clinquorum.core.errors import Refusal
from tests.support import make


def in_queue(study):
    return list(study.items.filter(queue_part=0).order_by("id"))


def rate_all(rater, study):
    rated = []
    while assignment := leases.next_assignment(actor=rater, study=study):
        make.submit(rater, assignment)
        rated.append(assignment.item)
    return rated


def test_the_sample_comes_first_for_everyone_and_the_rest_waits_or_follows(admin, study, panel):
    begun, *others = make.items(study, 7)
    make.seat(panel[2], begun)
    browser, url = make.browser_for(admin), f"/studies/{study.slug}/sample/"
    assert "There are 6 items to draw from" in browser.post(url, {"do": "draw", "size": 6, "seed": 5}).text
    browser.post(url, {"do": "draw", "size": 2, "seed": 5})
    others.sort(key=lambda item: hashlib.sha256(f"5:{item.external_id}".encode()).digest())
    sample = {begun, *others[:2]}

    assert set(rate_all(panel[0], study)) == sample
    assert "You have finished the sample" in make.browser_for(panel[0]).get("/").text
    browser.post(url, {"do": "follow"})
    assert set(rate_all(panel[0], study)) == set(others[2:])
    # The first has made the rest as full as the sample.
    assert set(rate_all(panel[1], study)[:3]) == sample

    browser.post(url, {"do": "more", "more-size": 1, "more-seed": 5})
    assert set(in_queue(study)) == {*sample, others[2]}
    browser.post(url, {"do": "all"})
    assert len(in_queue(study)) == 7
    assert "No item waits" in browser.post(url, {"do": "more", "more-size": 1, "more-seed": 5}).text


def test_a_second_draw_is_refused_while_the_first_is_under_way(admin, study, monkeypatch):
    make.items(study, 8)
    move = sampling._move

    def meanwhile(ids, part):
        monkeypatch.setattr(sampling, "_move", move)
        with pytest.raises(Refusal, match="being changed right now"):
            sampling.draw(actor=admin, study=study, size=3, seed=2)
        return move(ids, part)

    monkeypatch.setattr(sampling, "_move", meanwhile)
    sampling.draw(actor=admin, study=study, size=3, seed=1)
    assert len(in_queue(study)) == 3


def test_a_balanced_sample_takes_equally_many_while_they_last(study):
    for model, count in {"a": 12, "b": 5, "c": 1}.items():
        make.items(study, count, metadata={"model": model})
    assert sampling.draw(actor=None, study=study, size=7, seed=1, field="model") == 11
    assert Counter(i.conversation.metadata["model"] for i in in_queue(study)) == {"a": 3, "b": 3, "c": 1}

    later = make.items(study, 4)
    assert sampling.draw(actor=None, study=study, size=1, seed=1, batch=later[0].batch) == 3
    assert len(in_queue(study)) == 8
