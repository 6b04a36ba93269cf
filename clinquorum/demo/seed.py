"""The demo's data, and its sign-ins."""

from collections.abc import Callable

from django.db import transaction
from django.utils.crypto import salted_hmac

from clinquorum.core import accounts
from clinquorum.core.models import User
from clinquorum.core.roles import Role
from clinquorum.demo import (
    agreement,
    evaluation,
    importing,
    instruments,
    judging,
    labelling,
    loop,
    onboarding,
    patients,
    referrals,
    releases,
    safety,
    stress,
    under_way,
)

# What the terminal calls them, the first part of their email, and their role.
VISITORS = (
    ("Clinician (psychiatrist)", "psychiatrist", Role.CLINICIAN),
    ("Clinician (family physician)", "physician", Role.CLINICIAN),
    ("Adjudicator", "adjudicator", Role.ADJUDICATOR),
    ("Admin", "admin", Role.ADMIN),
    ("Researcher", "researcher", Role.RESEARCHER),
    ("Staff", "staff", Role.STAFF),
)

# In order. Each is given the visitors' accounts, and does nothing if its data is already there.
PARTS: list[Callable[[dict[str, User]], None]] = [
    # The newest study leads a clinician's home page, and these should not.
    onboarding.seed,
    instruments.seed,
    labelling.seed,
    agreement.seed,
    importing.seed,
    under_way.seed,
    # The newest release leads the lists, and that should be the panel's own.
    stress.seed,
    patients.seed,
    releases.seed,
    evaluation.seed,
    judging.seed,
    referrals.seed,
    loop.seed,
    safety.seed,
]


def prepare() -> list[tuple[str, str, str]]:
    """Add whatever the demo lacks, and give each visitor's title, email and password."""
    visitors, sign_ins = {}, []
    for title, name, role in VISITORS:
        email = f"{name}@demo.example"
        user = User.objects.filter(email=email).first()
        user = user or accounts.add_user(actor=None, email=email, roles=[role], name=f"Demo {title.lower()}")
        # From this installation's own secret key: the same at each start, and different everywhere else.
        password = salted_hmac("demo-password", email, algorithm="sha256").hexdigest()[:14]
        if not user.check_password(password):
            user.set_password(password)
            user.save(update_fields=["password"])
        visitors[name] = user
        sign_ins.append((title, email, password))
    for part in PARTS:
        with transaction.atomic():
            part(visitors)
    return sign_ins
