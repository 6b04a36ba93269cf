"""Submit and next in a very large study, on PostgreSQL: python -m tests.speed.huge_study [ITEMS [RATED]]"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from tests.speed.served.rating import ROUNDS, WARM_UP
from tests.speed.served.rows import ms, timed
from tests.speed.served.site import Site

SMALL, MOST = 5_000, 1.5


def main(items=500_000, rated=SMALL):
    if not (url := os.environ.get("DATABASE_URL")):
        print("This is measured on PostgreSQL alone.")
        return 0
    with (
        tempfile.TemporaryDirectory(prefix="clinquorum-speed-") as name,
        Site(Path(name) / "small", SMALL, url, rated).opened() as small,
        Site(Path(name) / "huge", items, url, rated).opened() as huge,
    ):
        work = {}
        for site in (small, huge):
            work["browser", site] = site.person(1).open_screen().submit_in_browser
            work["API", site] = site.person(2).take_seat().submit_by_api
        rounds = [[timed(step) for step in work.values()] for _ in range(WARM_UP + ROUNDS)][WARM_UP:]
    median = dict(zip(work, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    ratios = {way: median[way, huge] / median[way, small] for way in ("browser", "API")}
    for way, ratio in ratios.items():
        print(f"{way}: {ms(median[way, huge])} at {items:,} items, {ratio:.1f} times that at {SMALL:,}.")
    return int(max(ratios.values()) > MOST)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
