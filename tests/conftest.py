import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from clinquorum.core import jobs, triggers
from tests.support import make
from tests.support.installation import Installation

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--database-only",
        action="store_true",
        help="leave out the tests and checks that need not be repeated on a second database",
    )


def pytest_collection_modifyitems(config, items):
    def affected(item):
        uses = {"db", "transactional_db", "live_server", "installation"}.intersection(item.fixturenames)
        # The demo always runs on SQLite.
        if item.get_closest_marker("any_database") or item.path.parent.name == "demo":
            return False
        if "visit" in item.fixturenames:
            return item.get_closest_marker("whole_job")
        return uses or item.get_closest_marker("django_db")

    if config.getoption("database_only"):
        config.hook.pytest_deselected(items=[item for item in items if not affected(item)])
        items[:] = filter(affected, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and os.environ.get("CLINQUORUM_REFERENCE_DIR"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr}"
    return report


@pytest.fixture
def reference():
    if not os.environ.get("CLINQUORUM_REFERENCE_DIR"):
        pytest.skip("CLINQUORUM_REFERENCE_DIR is not set")
    return Path(os.environ["CLINQUORUM_REFERENCE_DIR"]).resolve()


@pytest.fixture(autouse=True)
def nudges(monkeypatch):
    """The ids of the jobs that would have gone to the broker. `make.run_jobs` does their work."""
    jobs.load_tasks()
    sent = []
    monkeypatch.setattr(jobs, "nudge", sent.append)
    return sent


@pytest.fixture(autouse=True)
def _clean_slate(request):
    commits = {"transactional_db", "live_server"} & set(request.fixturenames)
    if commits:
        request.getfixturevalue("transactional_db")
    yield
    if commits:
        # They would refuse the flush that follows, which then installs them again.
        triggers.remove()


@pytest.fixture
def admin(db):
    return make.user("admin")


@pytest.fixture
def study(db):
    return make.study()


@pytest.fixture
def panel(study):
    """Two psychiatrists, two family physicians, and a third psychiatrist, in that order."""
    return make.panel(study)


@pytest.fixture
def item(study):
    return make.items(study, 1)[0]


@pytest.fixture
def installation(tmp_path):
    with Installation(tmp_path) as installation:
        yield installation
