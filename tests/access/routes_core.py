from tests.access.world import ADMIN, EVERYONE, SIGNED_IN, Route
from tests.support import phone

ROUTES = [
    Route("home", SIGNED_IN),
    Route("healthz", EVERYONE),
    Route("account_login", EVERYONE),
    Route("account_logout", EVERYONE),
    Route("account_inactive", EVERYONE),
    Route("setup", EVERYONE),
    Route("join", EVERYONE),
    Route("account", SIGNED_IN),
    Route("account_change_password", SIGNED_IN),
    # The world's token is the researcher's.
    Route("revoke_token", {"researcher"}),
    Route("people", ADMIN),
    Route("person", ADMIN),
    Route("correct_person", ADMIN),
    Route("new_link", ADMIN),
    Route("reset_second_factor", ADMIN),
    Route("sign_in_policy", ADMIN),
    Route("try_mail", ADMIN),
    # Single sign-on is not configured here, and the world's link is one for a password.
    Route("sso_start", set()),
    Route("sso_callback", set()),
    Route("way_back_in", set()),
    Route("forgotten_password", EVERYONE),
    Route("account_reauthenticate", SIGNED_IN),
    Route("session_clock", SIGNED_IN),
    Route("mfa_authenticate", EVERYONE),
    Route("mfa_index", SIGNED_IN),
    Route("mfa_activate_totp", SIGNED_IN),
    Route("mfa_generate_recovery_codes", SIGNED_IN),
    # Only the staff member has a second factor.
    Route("mfa_deactivate_totp", {"staff"}),
    Route("mfa_view_recovery_codes", {"staff"}),
    Route("mfa_download_recovery_codes", {"staff"}),
    Route("audit_log", ADMIN),
    Route("audit_log_download", ADMIN),
    Route("api_schema", EVERYONE),
]


def extend(people, arguments):
    phone.give_to(people["staff"])
