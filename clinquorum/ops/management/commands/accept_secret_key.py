from typing import Any

from django.conf import settings
from django.core.management import call_command

from clinquorum.core import audit, command, secret_key
from clinquorum.core.models import SignInPolicy
from clinquorum.ops import sealed


class Command(command.Command):
    help = "Go on under a new secret key, when the earlier one is lost or was changed on purpose."
    # Or it would be refused, as every other command is.
    needs_database = False

    def run(self, **options: Any) -> command.Result:
        mark = secret_key.fingerprint(settings.SECRET_KEY)
        changed = secret_key.remembered() not in (None, mark)
        if changed:
            secret_key.remember(mark)
        call_command("migrate", verbosity=0, skip_checks=True)
        if changed := changed or secret_key.remembered() != mark:
            secret_key.remember(mark)
            audit.record(None, "sign_in.secret_key_accepted", SignInPolicy.current())
        return {"changed": changed, **sealed.unreadable()}

    def describe(self, result: command.Result) -> str:
        lines = ["The new key is accepted." if result["changed"] else "This key was already the one in use."]
        lines += [f"Run: clinquorum reset_sign_in {who} --second-factor" for who in result["second_factors"]]
        lines += [f"Enter the API key of the endpoint “{name}” again." for name in result["endpoints"]]
        return "\n".join(lines)
