"""What may be sent where. Checked when a run starts or resumes, and all through it."""

from benchmarks.models import Release
from benchmarks.releases import access
from clinquorum.core.access import Actor
from clinquorum.core.errors import Forbidden
from clinquorum.core.roles import Permission
from evaluation.models import Endpoint

ERASED = "The conversation has been erased."
HELD = "Its study has held back or redacted the item since the freeze, so it was not sent."
CUT_OFF = "An earlier turn of the conversation had no reply, so this one was not sent."


def require_sendable(actor: Actor, release: Release, *, private: bool) -> None:
    if actor is not None and not (actor.is_active and actor.can(Permission.START_RUNS)):
        raise Forbidden("Only staff and admins may send a release to a model.")
    access.require_standing(release)
    if private:
        access.require_private(actor, release)


def objection(endpoint: Endpoint, release: Release, *, capped: bool) -> str:
    """Why this endpoint may not be sent this release, if there is a reason."""
    if endpoint.removed:
        return (
            f"{endpoint.name} has been removed. An admin can add it again, with the same name and the model "
            f"{endpoint.model}, or the run can go on without it."
        )
    if not endpoint.approved_for_real and release.holds_real:
        return f"{release.reference} holds real conversations, and {endpoint.name} is not approved for them."
    return unfit(endpoint, capped=capped)


def unfit(endpoint: Endpoint, *, capped: bool) -> str:
    """Why it cannot be used, whatever it is sent."""
    if endpoint.described and not endpoint.reply:
        return f"{endpoint.name} does not say where in a response its reply is. Its test helps to find that."
    if capped and not endpoint.priced:
        return f"A cap needs prices, and {endpoint.name} has none. For a model that is free, they are 0."
    return ""
