from typing import Any

from django.core.management.base import CommandParser

from clinquorum.core import address, command, credentials, second_factor, single_sign_on
from clinquorum.core.errors import Refusal
from clinquorum.core.models import User


class Command(command.Command):
    help = "Let someone back in who has lost their password, their second factor or single sign-on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--password", action="store_true", help="print a link for choosing a new one")
        parser.add_argument("--second-factor", action="store_true", help="remove it, with its recovery codes")
        parser.add_argument(
            "--without-sso", action="store_true", help="print a link that signs them in once, within an hour"
        )

    def run(self, **options: Any) -> command.Result:
        if not (options["password"] or options["second_factor"] or options["without_sso"]):
            raise Refusal("Say what was lost: --password, --second-factor, or both. Or give --without-sso.")
        if options["password"] and single_sign_on.required():
            raise Refusal(
                "Single sign-on is required here, so a password would not help. Give --without-sso."
            )
        user = User.objects.filter(email=options["email"].strip().lower(), is_active=True).first()
        if user is None:
            raise Refusal(f"No account that can sign in has the address {options['email']}.")
        if options["second_factor"]:
            second_factor.reset(actor=None, user=user)
        path = credentials.issue_link(actor=None, user=user) if options["password"] else None
        once = credentials.issue_way_back_in(user) if options["without_sso"] else None
        return {
            "email": user.email,
            "second_factor_removed": options["second_factor"],
            "link": path and address.link(path),
            **({"sign_in_link": address.link(once)} if once else {}),
        }

    def describe(self, result: command.Result) -> str:
        lines = (
            [f"{result['email']} no longer has a second factor."] if result["second_factor_removed"] else []
        )
        if "sign_in_link" in result:
            lines.append(f"To sign in, they open this once, within an hour: {result['sign_in_link']}")
        return "\n".join([*lines, *(address.password_link_lines(result["link"]) if result["link"] else [])])
