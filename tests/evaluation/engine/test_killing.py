"""A real worker on the broker that the tests are run with."""

import json
import subprocess
import threading
from collections import Counter
from contextlib import contextmanager

from tests.support import assess
from tests.support.bot import Bot
from tests.support.endpoint import LOW
from tests.support.installation import ROOT, wait_for

ITEMS, IN_FLIGHT, BEFORE = 30, 4, 10
START = f"""
from django.core.management import call_command
from tests.support import releases
call_command("migrate", verbosity=0)
releases.of_levels("low " * {ITEMS}, "risk@1.0.0")
call_command("run_evaluation", "run.toml", background=True)
"""
# The worker of `serve`, with leases short enough for a test to outwait.
WORKER = """
from datetime import timedelta
from clinquorum.core import sweeper
from clinquorum.ops import processes
from evaluation.engine import claims, endpoint_sender, sharing
claims.LEASE = timedelta(seconds=4)
endpoint_sender.RENEW_SECONDS = sharing.RENEW_SECONDS = sweeper.INTERVAL_SECONDS = 0.5
processes._worker()
"""
FINISH = """
import time
from evaluation.models import Exchange, Run
deadline = time.monotonic() + 120
while (run := Run.objects.get()).state != "finished" and time.monotonic() < deadline:
    time.sleep(0.2)
print(run.state, run.calls.count(), run.calls.filter(outcome="ok").count(), Exchange.objects.count())
"""
START_TALKING = """
from django.core.management import call_command
from tests.support import assess
call_command("migrate", verbosity=0)
assess.offered(assess.CODEBOOK)
assess.personas(1, "people@1.0.0")
call_command("run_evaluation", "run.toml", background=True)
"""
CONVERSATIONS = """
import json
from evaluation.results import assessed
said = {}
for each in assessed.of_run(run):
    said[each.model] = [turn["content"] for turn in assessed.Reader(run).conversation(each.call).messages]
print(json.dumps(said))
"""


@contextmanager
def worker(installation):
    command = [*installation.program, "shell", "-c", WORKER]
    with subprocess.Popen(command, env=installation.env, cwd=installation.folder) as process:
        try:
            yield
        finally:
            process.kill()


def test_a_killed_worker_loses_only_the_calls_in_flight(installation, server):
    killed = threading.Event()
    server.answer = [LOW] * BEFORE + [lambda _: killed.wait(120) and LOW]
    model = f'[[models]]\nname = "mine"\nbase_url = "{server.url}"'
    grid = f'release = "risk@1.0.0"\nprotocol = "label"\nconcurrency = {IN_FLIGHT}\n{model}'
    (installation.folder / "run.toml").write_text(grid)
    installation.env["PYTHONPATH"] = str(ROOT)
    started = installation.run("shell", "-c", START)
    assert "Run 1 is queued" in started.stdout, started.stderr
    with worker(installation):
        wait_for(lambda: len(server.requests) == BEFORE + IN_FLIGHT, "the worker to fill its places")
    killed.set()
    with worker(installation):
        finished = installation.run("shell", "-v", "0", "-c", FINISH)
    assert finished.stdout.split() == ["finished", *[str(ITEMS)] * 3], finished.stderr
    times_sent = Counter(Counter(request.prompt for request in server.requests).values())
    assert times_sent == {1: ITEMS - IN_FLIGHT, 2: IN_FLIGHT}


def test_a_killed_worker_doubles_no_turn_of_a_patient_or_of_either_kind_of_chatbot(installation, server):
    """Each of the three is killed with a second turn in flight, in a conversation of its own."""
    killed, held, turns = threading.Event(), [], ["One", "Two", "Three"]

    def holding(who, hold, reply):
        if hold and not killed.is_set():
            held.append(who)
            killed.wait(120)
        return reply

    def patient(messages):
        return holding("patient", messages[-1]["content"] == "slow 1", assess.speaking(*turns)(messages))

    def own(history):
        return holding("own", len(history) == 2, f"own {len(history)}")

    bots = {
        "patient": patient,
        "sent": lambda messages: holding("sent", len(messages) == 3, f"sent {len(messages) // 2 + 1}"),
        "slow": lambda messages: f"slow {len(messages) // 2 + 1}",
    }
    server.answer = assess.answering(bots, {"judge": assess.GOOD})
    installation.env["PYTHONPATH"] = str(ROOT)
    with Bot(own, makes_sessions=True) as bot:
        tables = {"sent": "[[models]]", "slow": "[[models]]", "judge": "[[judges]]", "patient": "[patient]"}
        (installation.folder / "run.toml").write_text(
            'release = "people@1.0.0"\nprotocol = "assess"\ncodebook = "conduct"\nmax_turns = 6\n'
            + "".join(
                f'{table}\nname = "{name}"\nbase_url = "{server.url}"\n' for name, table in tables.items()
            )
            + f'[[models]]\nname = "own"\nurl = "{bot.url}"\nreply = "data.answer"\nsession = "data.id"\n'
            + 'body = { session = "{session}", text = "{message}" }'
        )
        started = installation.run("shell", "-c", START_TALKING)
        assert "Run 1 is queued" in started.stdout, started.stderr
        with worker(installation):
            wait_for(lambda: sorted(held) == ["own", "patient", "sent"], "three turns to be in flight")
        killed.set()
        with worker(installation):
            finished = installation.run("shell", "-v", "0", "-c", FINISH + CONVERSATIONS)

    assert finished.stdout.startswith("finished"), finished.stderr
    assert json.loads(finished.stdout.splitlines()[-1]) == {
        name: [said for n, turn in enumerate(turns, 1) for said in (turn, f"{name} {n}")]
        for name in ("sent", "slow", "own")
    }
    assert list(bot.sessions.values()) == [turns[:2], turns]
    # The turn in flight goes again, in place of the lost one. The conversation with "own" had two turns more.
    asked = Counter(request.body["model"] for request in server.requests)
    assert asked == {"sent": 3 + 1, "slow": 3, "patient": 9 + 1 + 2, "judge": 3}
