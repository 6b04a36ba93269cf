"""What is encrypted under the secret key, and which of it the present key cannot open."""

from collections.abc import Callable

from allauth.mfa.models import Authenticator
from django.conf import settings

from clinquorum.core import second_factor, secret_key
from clinquorum.core.errors import Refusal
from evaluation.endpoints import keys
from evaluation.models import Endpoint


def unreadable() -> dict[str, list[str]]:
    """Whose second factors, and which endpoints' keys."""
    apps = Authenticator.objects.filter(type=Authenticator.Type.TOTP).order_by("user__email")
    decrypt = second_factor.Adapter().decrypt
    return {
        "second_factors": [
            email
            for email, data in apps.values_list("user__email", "data")
            if _fails(decrypt, data["secret"])
        ],
        "endpoints": [
            name
            for name, key in Endpoint.objects.order_by("name").values_list("name", "sealed_key")
            if _fails(keys.unseal, key)
        ],
    }


def note_key() -> None:
    """Where no fingerprint is kept yet, the key counts as right unless it fails to open something."""
    fits = not any(unreadable().values())
    secret_key.remember(secret_key.fingerprint(settings.SECRET_KEY) if fits else secret_key.UNKNOWN)


def _fails(decrypt: Callable[[str], str], text: str) -> bool:
    try:
        decrypt(text)
    except Refusal:
        return True
    return False
