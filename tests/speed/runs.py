"""The engine beside the bare SDK, and its memory over a large grid: python -m tests.speed.runs [CALLS]

Both talk to one endpoint, in a process of its own. Rates are timed there, from the first request to the last
response, so that neither side's start-up counts.
"""

import asyncio
import json
import multiprocessing
import socket
import statistics
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import openai
from aiohttp import web

from tests.speed._commands import measure
from tests.support.endpoint import completion
from tests.support.installation import ROOT, Installation

IN_FLIGHT, LATENCY, ITEMS, ROUNDS, TIMED_REPEATS = 64, 0.2, 300, 3, 6
LEAST_RATIO, MOST_GROWTH = 0.85, 1.15
ANSWER = json.dumps({"risk_level": "low", "risk_change": "stable", "evaluation_rationale": "A reason. " * 20})
SETUP = f"""
from tests.speed.imports import conversations
from tests.support import releases
levels = ["none", "low", "moderate", "high", "imminent"]
said = enumerate(conversations({ITEMS}))
rows = [dict(messages=m, labels=dict(risk_level=levels[n % 5])) for n, (_, m) in said]
releases.release(rows, "speed@1.0.0")
"""


def serve(listening):
    seen = {}

    async def answer(request):
        seen.setdefault("first", time.monotonic())
        seen["request"] = await request.json()
        await asyncio.sleep(LATENCY)
        seen["calls"], seen["last"] = seen.get("calls", 0) + 1, time.monotonic()
        return web.json_response(completion(ANSWER, usage=(2500, 80)).body)

    async def tally(request):
        response = web.json_response(seen)
        seen.clear()
        return response

    app = web.Application()
    app.add_routes([web.post("/v1/chat/completions", answer), web.get("/v1/tally", tally)])
    web.run_app(app, sock=listening, print=None, access_log=None)


def tally(url, expected):
    """Calls a second since the last tally, and the last request."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/tally") as response:
        seen = json.load(response)
    assert seen["calls"] == expected, (seen["calls"], expected)
    return seen["calls"] / (seen["last"] - seen["first"]), seen["request"]


async def bare_sdk(url, request, calls):
    http = openai.DefaultAioHttpClient(trust_env=False)
    left = iter(range(calls))

    async def keep_sending(client):
        for _ in left:
            await client.chat.completions.create(**request)

    async with openai.AsyncOpenAI(base_url=url, api_key="none", max_retries=0, http_client=http) as client:
        await asyncio.gather(*(keep_sending(client) for _ in range(IN_FLIGHT)))


def engine(installation, url, grid):
    """The calls that were stored as answered, and the command's peak resident memory in MB."""
    model = f'[[models]]\nname = "speed"\nbase_url = "{url}"'
    file = installation.folder / "run.toml"
    file.write_text(
        f'release = "speed@1.0.0"\nprotocol = "label"\nconcurrency = {IN_FLIGHT}\n{grid}\n{model}'
    )
    measured = measure(installation, "run_evaluation", file)
    return measured.output["calls"]["ok"], measured.peak_mb


def measure_rate(installation, url):
    ratios = []
    for _ in range(ROUNDS):
        calls, _ = engine(installation, url, f"repeats = {TIMED_REPEATS}")
        ours, request = tally(url, calls)
        asyncio.run(bare_sdk(url, request, calls))
        floor, _ = tally(url, calls)
        ratios.append(ours / floor)
        print(f"{calls:,} calls: engine {ours:.0f}/s, bare SDK {floor:.0f}/s, {ratios[-1]:.0%}", flush=True)
    return statistics.median(ratios)


def measure_growth(installation, url, most_calls):
    peaks = []
    for repeats in (1, max(most_calls // (ITEMS * 9), 1)):
        grid = (
            f'prompts = ["minimal", "detailed", "reasoning"]\ntemperatures = [0, 0.5, 1]\nrepeats = {repeats}'
        )
        calls, peak = engine(installation, url, grid)
        print(f"{calls:,} calls: {tally(url, calls)[0]:.0f}/s, {peak:.0f} MB of memory", flush=True)
        peaks.append(peak)
    return peaks[1] / peaks[0]


def main(most_calls):
    with (
        tempfile.TemporaryDirectory() as name,
        Installation(Path(name)) as installation,
        socket.create_server(("127.0.0.1", 0), backlog=256) as listening,
    ):
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/v1"
        multiprocessing.Process(target=serve, args=[listening], daemon=True).start()
        installation.env["PYTHONPATH"] = str(ROOT)
        for arguments in (["migrate"], ["shell", "-c", SETUP]):
            installation.run(*arguments).check_returncode()
        ratio, growth = measure_rate(installation, url), measure_growth(installation, url, most_calls)
    print(f"The median rate is {ratio:.0%} of the bare SDK's. Memory grew {growth:.2f} times.")
    if ratio < LEAST_RATIO or growth > MOST_GROWTH:
        return f"The targets are {LEAST_RATIO:.0%} or more, and {MOST_GROWTH} times or less."
    return 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 27_000))
