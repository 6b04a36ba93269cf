"""What a clinician waits for: alone, in a crowd, and beside long work."""

import itertools
import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

from tests.speed.served import material
from tests.speed.served.inside import CLINICIANS, SLUG
from tests.speed.served.rows import Row, ms, timed
from tests.speed.served.site import RELEASE
from tests.support.endpoint import Server
from tests.support.installation import descendants

# Each of the server's threads has to compile its queries first.
WARM_UP, ROUNDS = 30, 150
LOADED = re.compile(
    r"""<link [^>]*href="([^"]+)"|<(?:script|img) [^>]*src="([^"]+)"|\b(?:from|import) "(\./[^"]+)\""""
)


def submit(sites):
    """Every kind of request takes its turn in each round, so that a busy machine slows them all alike."""
    work = {}
    for size, site in (("small", sites.small), ("large", sites.large)):
        work[size, "floor"] = site.person(0).floor
        # A family physician and a psychiatrist, so that both find items that wait for them.
        work[size, "browser"] = site.person(1).open_screen().submit_in_browser
        work[size, "API"] = site.person(2).take_seat().submit_by_api
    work["large", "ahead"] = sites.large.person("ahead").open_screen().submit_in_browser
    rounds = [[timed(step) for step in work.values()] for _ in range(WARM_UP + ROUNDS)][WARM_UP:]
    median = dict(zip(work, map(statistics.median, zip(*rounds, strict=True)), strict=True))

    def against(name, key, base, most, what):
        ratio = median[key] / median[base]
        return Row(name, f"{most} times {what}", f"{ms(median[key])}, {ratio:.1f} times", ratio <= most)

    yield Row("The floor", "", ms(median["small", "floor"]))
    for way in ("browser", "API"):
        name = f"Submit and get the next item at 5,000, {way}"
        yield against(name, ("small", way), ("small", "floor"), 6, "the floor")
    for way in ("browser", "API"):
        yield against(f"The same at 50,000, {way}", ("large", way), ("small", way), 1.5, "that at 5,000")
    name = "The same at 50,000, browser, for a rater 16,000 items ahead"
    yield against(name, ("large", "ahead"), ("small", "browser"), 1.5, "that at 5,000")


def memory(sites):
    """PSS shares a page out among the processes that map it, so it can be summed. It needs Linux."""
    site, errors = sites.small, []
    people = [site.person(number).open_screen() for number in range(10)]
    _at_once([person.submit_in_browser for person in people], 200, errors)
    each = [_pss(pid) for pid in [site.process.pid, *sorted(descendants(site.process.pid))]]
    figure = f"{sum(each):.0f} MB: {' + '.join(f'{size:.0f}' for size in each)}"
    yield Row("Memory of `serve` under ten raters", "300 MB", figure, sum(each) <= 300 and not errors)
    replies = [people[0].submit_in_browser(**{"X-Count-Queries": "1"}) for _ in range(21)]
    count = statistics.median(int(reply.headers["X-Queries"]) for reply in replies)
    yield Row("Queries in a submit and next", "25", str(count), count <= 25)


def crowd(sites):
    """With no pause between ratings. The floor and the product take turns, three times."""
    site = sites.small
    people = [site.person(number).open_screen() for number in range(CLINICIANS)]
    before = site.inside("seats")
    totals = {"floor": [0, 0.0], "submit_in_browser": [0, 0.0]}
    waits, errors = [], []
    for _ in range(3):
        for action, count in (("floor", 1000), ("submit_in_browser", 300)):
            started = time.perf_counter()
            times = _at_once([getattr(person, action) for person in people], count, errors)
            totals[action][0] += len(times)
            totals[action][1] += time.perf_counter() - started
        waits += times
    after = site.inside("seats")
    floor, rate = (count / seconds for count, seconds in totals.values())
    lost = len(waits) - (after["ratings"] - before["ratings"])
    yield Row(
        f"{CLINICIANS} clinicians at once",
        "1/8 of the floor's rate, no error, no overfilled seat",
        f"{rate:.0f} ratings/s, 1/{floor / rate:.1f} of {floor:.0f}/s; slowest {max(waits):.1f} s; "
        f"{len(errors)} errors, {lost} lost, {after['overfilled']} overfilled",
        rate >= floor / 8 and not (errors or lost or after["overfilled"]),
    )


def busy(sites):
    """Imports and runs follow one another for as long as the large study takes to freeze."""
    site = sites.large
    transcripts = material.write_transcripts(site.folder / "busy.jsonl", 5000)
    _import(site, "asked", material.write_transcripts(site.folder / "asked.jsonl", 1000))
    (site.folder / "asked.csv").write_text(
        "item,rater,question,value\n"
        + "".join(f"c{item},r{rater},urgent,no\n" for item in range(1000) for rater in range(4))
    )
    site.json("import_ratings", "asked", "asked.csv")
    site.json("freeze_release", "asked", "asked@1.0.0")
    people = itertools.cycle([site.person(number).open_screen() for number in range(3, 7)])
    frozen, times, errors = threading.Event(), [], []

    def until_frozen(work):
        for number in itertools.count():
            work(number)
            if frozen.is_set():
                return

    with Server(lambda _: time.sleep(0.1) or '{"urgent": false}') as model, ThreadPoolExecutor(3) as pool:
        (site.folder / "run.toml").write_text(
            'release = "asked@1.0.0"\nprotocol = "label"\nconcurrency = 32\nrepeats = 3\n'
            f'[[models]]\nname = "mock"\nbase_url = "{model.url}"'
        )
        runs = pool.submit(until_frozen, lambda _: site.json("run_evaluation", "run.toml"))
        imports = pool.submit(until_frozen, lambda number: _import(site, f"busy-{number}", transcripts))
        freeze = pool.submit(site.json, "freeze_release", SLUG, RELEASE, "--splits", "keep")
        while not freeze.done():
            times += _at_once([next(people).submit_in_browser], 1, errors)
            time.sleep(0.05)
        frozen.set()
        for work in (runs, imports, freeze):
            work.result()
    site.release = RELEASE
    high = statistics.quantiles(times, n=20)[-1]
    yield Row(
        "Submit during an import, a freeze and a model run",
        "no error, 95% under 0.5 s",
        f"95% under {ms(high)}, slowest {ms(max(times))}, of {len(times)}; {len(errors)} errors",
        high < 0.5 and not errors,
    )


def weight(sites):
    """The page and all that it loads, with their headers."""
    person = sites.small.person(0).open_screen()
    addresses, size = [person.screen], 0
    for address in addresses:
        response = person.get(address)
        size += len(response.body) + len(response.headers.as_bytes())
        found = {urljoin(address, "".join(match)) for match in LOADED.findall(response.body.decode())}
        addresses += sorted(found - set(addresses))
    yield Row(
        "The rating page, cold",
        "150 KB as sent",
        f"{size / 1000:.0f} KB in {len(addresses)} files",
        size <= 150_000,
    )


def importing(sites):
    site = sites.small
    times = site.inside("imports", material.write_transcripts(site.folder / "import.jsonl", 5000), 3)
    product, floor = statistics.median(times["product"]), statistics.median(times["floor"])
    figure = f"{product:.2f} s, {product / floor:.1f} times"
    yield Row("Import 5,000 transcripts", "3 times a bare bulk insert", figure, product <= 3 * floor)


def _at_once(actions, count, errors):
    """The seconds that each call took, where each action is called over and over until `count` are made."""
    turns, times = itertools.count(), []

    def repeat(action):
        while next(turns) < count:
            try:
                times.append(timed(action))
            except (AssertionError, OSError) as error:
                errors.append(error)
                print(f"  {error}")

    with ThreadPoolExecutor(len(actions)) as pool:
        list(pool.map(repeat, actions))
    return times


def _pss(pid):
    return int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[1]) / 1024


def _import(site, slug, path):
    question = '[[questions]]\nkey = "urgent"\nkind = "boolean"'
    (site.folder / f"{slug}.toml").write_text(f'slug = "{slug}"\n{question}')
    site.json("create_study", f"{slug}.toml")
    assert site.json("import_transcripts", slug, path)["added"]
