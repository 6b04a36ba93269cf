"""The benchmark. docs/performance.md gives its method and its figures."""

import argparse
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from tests.speed.served import pages, rating, rows
from tests.speed.served.site import Site
from tests.support.installation import ROOT

# In the order in which they run: each leaves the studies fit for the next.
SERVED = {
    "memory": rating.memory,
    "submit": rating.submit,
    "weight": rating.weight,
    "crowd": rating.crowd,
    "busy": rating.busy,
    "pages": pages.pages,
    "import": rating.importing,
    "studies": pages.many_studies,
}
# Every other module here is a program that prints figures of its own.
PROGRAMS = [
    m.name for m in pkgutil.iter_modules([Path(__file__).parent]) if not (m.ispkg or m.name[0] == "_")
]
NEEDS_NO_DATABASE = {"scan"}
DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}


class Sites(ExitStack):
    """Each is filled when a part first needs it, and serves all the parts that follow."""

    def __init__(self, database_url):
        super().__init__()
        self.database_url = database_url
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="clinquorum-speed-")))

    @cached_property
    def small(self):
        return self._filled(5_000)

    @cached_property
    def large(self):
        return self._filled(50_000)

    def _filled(self, items):
        with step(f"Filling {items:,} items"):
            return self.enter_context(Site(self.folder / str(items), items, self.database_url).opened())


@contextmanager
def step(name):
    print(f"{name} …", flush=True)
    before, started = pace(), time.monotonic()
    yield
    took = f"{time.monotonic() - started:.0f} s"
    print(f"{name} took {took}. The fixed loop took {before} before and {pace()} after.", flush=True)


def pace():
    """How fast the machine is just now. On a shared one that varies, and every time with it."""
    return rows.ms(min(timeit.repeat("sum(i * i for i in range(1_000_000))", number=1, repeat=5)))


def options():
    parser = argparse.ArgumentParser(prog="python -m tests.speed", description=__doc__)
    known = [*SERVED, *PROGRAMS]
    parser.add_argument(
        "parts", nargs="*", help=f"{', '.join(known)}; `table` is the first eight. Default: all"
    )
    parser.add_argument("--database", choices=DATABASES, help="default: both. PostgreSQL needs DATABASE_URL")
    given = parser.parse_args()
    parts = {*given.parts, *(SERVED if "table" in given.parts else ())} - {"table"} or set(known)
    if unknown := parts - set(known):
        parser.error(f"there is no part called {', '.join(sorted(unknown))}")
    urls = {"sqlite": "", "postgresql": os.environ.get("DATABASE_URL", "")}
    if given.database != "sqlite" and not urls["postgresql"].startswith("postgres"):
        if given.database:
            parser.error("set DATABASE_URL to a PostgreSQL server on which you may create databases")
        print("DATABASE_URL names no PostgreSQL server, so only SQLite is measured.")
        given.database = "sqlite"
    return parts, {DATABASES[name]: url for name, url in urls.items() if given.database in (None, name)}


def main():
    parts, databases = options()
    measured, missed = {}, []
    for database, url in databases.items():
        with Sites(url) as sites:
            for name in (name for name in SERVED if name in parts):
                with step(f"{name} on {database}"):
                    for row in SERVED[name](sites):
                        print(f"  {row.work}: {row.cell}", flush=True)
                        measured.setdefault(database, []).append(row)
                        missed += [f"{row.work} on {database}"] if row.holds is False else []
    if measured:
        print(f"\n{rows.table(measured)}\n", flush=True)
    for position, (database, url) in enumerate(databases.items()):
        environment = {**os.environ, "DATABASE_URL": url, "PYTHONPATH": str(ROOT)}
        if not url:
            environment.pop("CELERY_BROKER_URL", None)
        for name in (n for n in PROGRAMS if n in parts and not (position and n in NEEDS_NO_DATABASE)):
            with step(f"{name} on {database}"):
                if subprocess.run([sys.executable, "-m", f"tests.speed.{name}"], env=environment).returncode:
                    missed.append(f"{name} on {database}")
    return "\n  ".join(["Missed:", *missed]) if missed else 0


if __name__ == "__main__":
    sys.exit(main())
