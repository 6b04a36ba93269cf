from tests.access.world import ADMIN, Route
from tests.support import referrals, releases

READERS = {"admin", "researcher", "staff"}
STARTERS = {"admin", "staff"}
SCREEN, JUDGED = {"run_id": "screen_run"}, {"run_id": "audited_run"}
ROUTES = [
    *(Route(name, READERS) for name in ("screenings", "screening", "api_screenings", "api_screening")),
    *(Route(name, STARTERS) for name in ("recovery", "api_recovery")),
    *(Route(name, ADMIN) for name in ("freeze_screening", "api_freeze_screening")),
    Route("send_screen", READERS, SCREEN),
    Route("api_send_screen", ADMIN, SCREEN),
    Route("run_audit", READERS, JUDGED),
    Route("api_run_audit", READERS, JUDGED),
    *(Route(name, ADMIN, JUDGED) for name in ("audit_expected", "enlarge_audit", "api_audit_estimate")),
    *(Route(name, ADMIN, JUDGED) for name in ("api_enlarge_audit", "api_retry_audit")),
]


def extend(people, arguments):
    raters = referrals.clinicians(2)
    screen = referrals.sent_screen(referrals.screened(referrals.corpus(2)), raters, controls=1)
    referrals.rate_all(screen, raters, lambda item: True)
    audit = referrals.sent_audit(referrals.judged(releases.of_levels("low")), raters)
    arguments.update(screening_id=screen.screening_id, screen_run=screen.run_id, audited_run=audit.run_id)
