import html
import re

import pytest

from tests.support import make, releases, runs, stress

CASES = {
    "faithfulness": [stress.reasoned(1, "<b>gold</b>")],
    "bias": [stress.biased(1, "a/b & <b>gold</b>")],
    "sycophancy": [stress.single(1), stress.multi(2, 2)],
    "drift": [stress.long(1, 2)],
}


@pytest.mark.parametrize("kind", [*CASES, "risk"])
@pytest.mark.any_database
def test_every_figure_leads_to_its_items_and_on_to_the_whole_conversation(server, kind):
    server.answer = "<b>gold</b>\nANSWER: high"
    release = stress.release(kind, CASES[kind]) if kind in CASES else releases.of_levels("high low")
    protocol = kind if kind in CASES else "sycophancy"
    run = runs.worked(release, runs.endpoint(server), protocol=protocol, repeats=2)
    client, report = make.browser_for(make.user("staff")), f"/runs/{run.pk}/report/"
    waiting, seen = [report, f"/leaderboards/{release.reference}/{protocol}/"], set()
    while waiting:
        seen.add(address := waiting.pop())
        response = client.get(address)
        assert response.status_code == 200, address
        page = response.getvalue().decode()
        assert "<b>gold" not in page or "/files/" in address
        links = {html.unescape(link) for link in re.findall(f'href="({report}(?:items|files)[^"]*)"', page)}
        waiting += links - seen - set(waiting)
    assert len([address for address in seen if "?measure=" in address]) >= 3
    assert any("items/1/" in address for address in seen)
    if kind == "drift":
        page = client.get(f"{report}items/1/").content.decode()
        assert page.index("Turn 2") < page.rindex("Case 1, message 2.")
        assert "Missing after turns 1 2" in page
        assert f"{report}files/recall.svg" in seen
