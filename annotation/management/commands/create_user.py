from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from annotation import specialties
from annotation.panels import actions
from annotation.studies.queries import study_named
from clinquorum.core import accounts, address, command, credentials
from clinquorum.core.errors import Refusal
from clinquorum.core.models import User
from clinquorum.core.roles import Permission, Role


class Command(command.Command):
    help = "Create an account, or add roles and studies to one that exists."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument(
            "--role", action="append", required=True, choices=Role.values, help="may be repeated"
        )
        parser.add_argument("--specialty", default="", help=f"such as {', '.join(specialties.KNOWN[:3])}")
        parser.add_argument("--study", action="append", default=[], metavar="SLUG", help="join this panel")
        parser.add_argument("--no-rating", action="store_true", help="an adjudicator who takes no seats")
        parser.add_argument("--token", action="store_true", help="print an API token")
        parser.add_argument("--token-read-only", action="store_true", help="print one that can only read")
        parser.add_argument("--token-study", default="", metavar="SLUG", help="print one for that study only")
        parser.add_argument("--link", action="store_true", help="print a link for a forgotten password")

    def run(self, **options: Any) -> command.Result:
        with transaction.atomic():
            user = self.add(**options)
            path = None
            if options["link"] or not user.has_usable_password():
                path = credentials.issue_link(actor=None, user=user, keep_earlier=not options["link"])
            token, limits = None, {"read_only": options["token_read_only"], "study": options["token_study"]}
            if options["token"] or any(limits.values()):
                token = credentials.issue_token(actor=None, user=user, name="Command line", **limits)
        return {
            "email": user.email,
            "roles": user.roles,
            "link": path and address.link(path),
            # An account that is made with a token is a program's, which reads no mail.
            "mailed": bool(path and not token and credentials.mail_link(user, path)),
            "token": token,
        }

    def add(self, **options: Any) -> User:
        studies = [study_named(slug) for slug in options["study"]]
        roles = [Role(role) for role in options["role"]]
        adjudicates = Role.ADJUDICATOR in roles or options["no_rating"]
        if studies and adjudicates:
            actions.keep_parts(actor=None, email=options["email"])
        user = accounts.add_user(actor=None, email=options["email"], roles=roles)
        if options["no_rating"] and not user.role_adjudicator:
            raise Refusal("--no-rating is for adjudicators.")
        if user.can(Permission.RATE) or options["specialty"]:
            everywhere = "" if studies and user.can(Permission.RATE) else options["specialty"]
            auditor = actions.set_specialty(actor=None, user=user, specialty=everywhere)
        for study in studies:
            if not user.can(Permission.RATE):
                self.progress(
                    f"Only clinicians join a panel. Other roles apply to every study, {study.slug} too."
                )
                continue
            member = actions.add_member(
                actor=None,
                study=study,
                auditor=auditor,
                rates=not options["no_rating"],
                specialty=options["specialty"],
                adjudicates=adjudicates if adjudicates or Role.CLINICIAN in roles else None,
            )
            if study.specialties and member.specialty not in study.specialties and not options["no_rating"]:
                kept = ", ".join(specialties.count(n, name) for name, n in study.specialties.items())
                self.progress(f"Note: {study.slug} keeps seats for {kept}. They can take only the others.")
        return user

    def describe(self, result: command.Result) -> str:
        lines = [f"{result['email']} has the roles: {', '.join(result['roles'])}."]
        if link := result["link"]:
            lines += address.password_link_lines(link)
        if result["mailed"]:
            lines.append("The link has also been emailed to them.")
        if token := result["token"]:
            lines.append(f"API token, for {credentials.TOKEN_DAYS} days and not shown again: {token}")
        return "\n".join(lines)
