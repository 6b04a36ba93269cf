"""Who is told of an alert, and what is held."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from annotation import blinding
from annotation.models import Alert, Hold, Item, Study
from clinquorum.core.compiled import compiled
from clinquorum.core.models import User
from clinquorum.core.roles import Permission
from clinquorum.core.shown import Facts

# Acting on an alert goes on after it is acknowledged, but a contact has no lasting need of the text.
CONTACT_DAYS = 7


def alerts_for(user: User) -> QuerySet[Alert]:
    """An admin's are all. Anyone else has those of the studies that name them as safety contact."""
    if user.can(Permission.MANAGE_STUDIES):
        return Alert.objects.all()
    recent = Q(acknowledged_at__gt=timezone.now() - timedelta(days=CONTACT_DAYS))
    still_held = Exists(Hold.objects.filter(item=OuterRef("item"), cause=Hold.Cause.DANGER, lifted_at=None))
    live = Q(acknowledged_at=None) | recent | Q(still_held)
    return Alert.objects.filter(live, item__study__safety_contact__iexact=user.email)


def standing_for(user: User) -> int:
    """Every page asks, and there is seldom any."""
    return alerts_for(user).filter(acknowledged_at=None).count() if _any_standing() else 0


@compiled
def _any_standing() -> QuerySet[Alert]:
    return Alert.objects.filter(acknowledged_at=None)[:1]


def from_imports(user: User) -> QuerySet[Alert]:
    """Those of their standing alerts that imported votes raised."""
    return alerts_for(user).filter(acknowledged_at=None, cause=Alert.Cause.VOTE, raised_by=None)


def contact_has_account(study: Study) -> bool:
    """One that they can sign in to: an invitation that was never taken up does not count."""
    contact = User.objects.filter(email__iexact=study.safety_contact, is_active=True).first()
    return contact is not None and contact.has_usable_password()


def contact_is_deactivated(study: Study) -> bool:
    return User.objects.filter(email__iexact=study.safety_contact, is_active=False).exists()


def deactivated_contacts() -> QuerySet[User]:
    named = Study.objects.values(address=Lower("safety_contact"))
    return User.objects.filter(is_active=False, email__in=named).order_by("email")


def contact_is_unreached(study: Study) -> bool:
    """Whether the mail server turned down the last message to them about an alert that stands."""
    # As a filter, the study would have SQLite look for an alert on each of its items.
    refused = Alert.objects.filter(acknowledged_at=None).exclude(contact_refused_at=None)
    return study.pk in refused.values_list("item__study", flat=True)


def contact_duty(user: User) -> str:
    """For whoever is about to close this person's account. Empty if they are no study's contact."""
    watched = Study.objects.filter(safety_contact__iexact=user.email).order_by("title")
    if not watched:
        return ""
    titles = ", ".join(f"“{study.title}”" for study in watched)
    return (
        f"This is the safety contact of {titles}. A contact who cannot sign in can neither read nor "
        "acknowledge an alert."
    )


def contact_facts(study: Study) -> Facts:
    return {"Safety contact": study.safety_contact}


def danger_facts(item: Item) -> Facts:
    """What someone who returns an item to the queue has been shown."""
    return {"Times that someone raised the alarm": item.alerts.filter(cause=Alert.Cause.RAISED).count()}


def may_look_into(viewer: User, item: Item) -> bool:
    """False while blinding keeps this item's id, metadata and answers from them."""
    return Item.objects.filter(blinding.visible(viewer, item.study), pk=item.pk).exists()


def awaiting_decision(study: Study) -> QuerySet[Item]:
    return study.items.imported().filter(held=True).not_erased()


def erased(study: Study) -> QuerySet[Item]:
    return study.items.imported().filter(held=True, holds__cause=Hold.Cause.ERASED)
