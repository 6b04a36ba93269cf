"""Who may do what. A role is a list of permissions; whatever is not listed is denied."""

from enum import StrEnum, auto

from django.db import models


class Permission(StrEnum):
    OWN_ACCOUNT = auto()
    RATE = auto()
    MANAGE_PEOPLE = auto()
    MANAGE_STUDIES = auto()
    READ_AUDIT_LOG = auto()
    READ_REPORTS = auto()
    CURATE_RELEASES = auto()
    READ_RELEASES = auto()
    EXPORT_RELEASES = auto()
    MANAGE_ENDPOINTS = auto()
    START_RUNS = auto()
    READ_RUNS = auto()
    WRITE_PERSONAS = auto()


class Role(models.TextChoices):
    CLINICIAN = "clinician"
    ADJUDICATOR = "adjudicator"
    ADMIN = "admin"
    RESEARCHER = "researcher"
    STAFF = "staff"


PERMISSIONS = {
    Role.CLINICIAN: {Permission.RATE, Permission.WRITE_PERSONAS},
    # Who settles which item is a rule of consensus: see `annotation.consensus.seats`.
    Role.ADJUDICATOR: {Permission.RATE, Permission.WRITE_PERSONAS},
    Role.ADMIN: {
        Permission.MANAGE_PEOPLE,
        Permission.MANAGE_STUDIES,
        Permission.READ_AUDIT_LOG,
        Permission.READ_REPORTS,
        Permission.CURATE_RELEASES,
        Permission.READ_RELEASES,
        Permission.EXPORT_RELEASES,
        Permission.MANAGE_ENDPOINTS,
        Permission.WRITE_PERSONAS,
        Permission.START_RUNS,
        Permission.READ_RUNS,
    },
    Role.RESEARCHER: {
        Permission.READ_REPORTS,
        Permission.READ_RELEASES,
        Permission.EXPORT_RELEASES,
        Permission.READ_RUNS,
    },
    Role.STAFF: {Permission.READ_RELEASES, Permission.START_RUNS, Permission.READ_RUNS},
}

DESCRIPTIONS = {
    Role.CLINICIAN: "rates items in the studies whose panel they are on",
    Role.ADJUDICATOR: "a clinician who also settles splits on items that they did not rate",
    Role.ADMIN: "manages people, studies, releases and endpoints",
    Role.RESEARCHER: "reads reports and exports releases, without seeing who the raters are",
    Role.STAFF: "runs models against releases",
}
