import errno
import http.client
import logging
from contextlib import closing, suppress

import pytest

from clinquorum.core import logs
from tests.support.installation import ROOT, wait_for

TEXT = "I have felt hopeless since Tuesday"


def written(name, message, *arguments, error=None):
    exc_info = error and (type(error), error, error.__traceback__)
    return logs.Formatter().format(
        logging.LogRecord(name, logging.ERROR, "x.py", 7, message, arguments, exc_info)
    )


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (("evaluation.engine", "Call %d failed: %s", 12, ValueError(TEXT)), "Call 12 failed: ValueError"),
        (("annotation.tasks", "%s failed on %r", "sweep", TEXT), "sweep failed on '…'"),
        (("annotation.tasks", "100% done"), "100% done"),
        (("annotation.tasks", ValueError(TEXT)), "… (x.py:7)"),
        (("library", "Sent %(body)s", {"body": TEXT}), "Sent …"),
        (("library", "Saw %s", "hopeless"), "Saw …"),
        (("library", "Saw %d", [TEXT]), "Saw %d"),
        (("library", f"Saw {TEXT}"), "… (x.py:7)"),
    ],
)
def test_a_line_keeps_only_what_was_written_in_code(record, expected):
    assert written(*record).endswith(f"{record[0]}: {expected}")


def test_causes_groups_and_notes_lose_their_messages_and_keep_their_kinds():
    error = ExceptionGroup(TEXT, [KeyError(TEXT), OSError(errno.ENOSPC, TEXT, TEXT)])
    error.__cause__ = SyntaxError(TEXT, ("file", 1, 1, TEXT))
    error.__cause__.__cause__ = error
    error.add_note(TEXT)
    lines = written("clinquorum.core", "Failed.", error=error)
    assert "hopeless" not in lines
    assert {"ExceptionGroup", "KeyError", "SyntaxError", "OSError [No space left on device]"} < {
        *lines.split("\n")
    }


@pytest.mark.any_database
def test_the_servers_log_says_where_each_failure_was_and_holds_no_transcript(installation):
    installation.env |= {
        "DJANGO_SETTINGS_MODULE": "tests.support.faulty.settings",
        "PYTHONPATH": str(ROOT),
        "TRANSCRIPT": TEXT,
    }
    places = [
        *(f"in fail_in_{place}" for place in ("the_database", "a_download", "a_job", "a_thread")),
        "500 at /faulty/<secret>/",
        "IntegrityError",
        "UserWarning",
        "celery.app.trace",
        "unregistered task",
    ]
    with installation.serving():
        for path in ("/faulty/one-time-link/?q=hopeless", "/download/"):
            with closing(http.client.HTTPConnection("127.0.0.1", installation.port, timeout=60)) as client:
                client.request("GET", path)
                with suppress(http.client.HTTPException):
                    client.getresponse().read()
        with suppress(AssertionError):
            wait_for(
                lambda: all(place in installation.log.read_text() for place in places), "the failures", 60
            )
    log = installation.log.read_text()
    assert [place for place in places if place not in log] == [], log
    assert ("hopeless" in log, "one-time-link" in log) == (False, False), log
