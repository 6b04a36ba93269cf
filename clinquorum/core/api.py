"""What every API route shares: bearer tokens, denial by default, and refusals as JSON."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, parsers, permissions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clinquorum.core import credentials
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.files.storable import UNSTORABLE
from clinquorum.core.models import ApiToken, User

OF_A_STUDY = "api/v1/studies/<slug:slug>/"


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = credentials.working_token(secret.strip())
        if token is None:
            raise exceptions.AuthenticationFailed("This token is unknown, expired or revoked.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class DeclaredPermission(permissions.BasePermission):
    """A view names its `permission`; one that names none is closed to all.

    A token for one study reaches the routes under its address, and a view whose `study_slug` names it.
    """

    message = "Your roles do not allow this."

    def has_permission(self, request: Request, view: Any) -> bool:
        permission = getattr(view, "permission", None)
        if not (permission is not None and isinstance(request.user, User) and request.user.can(permission)):
            return False
        if isinstance(token := request.auth, ApiToken):
            if token.read_only and request.method not in permissions.SAFE_METHODS:
                raise Forbidden("This token is read-only.")
            if token.study and token.study != _study_slug(request, view):
                raise Forbidden(f"This token is only for the study “{token.study}”.")
        return True


def _study_slug(request: Request, view: Any) -> str:
    if request.resolver_match and request.resolver_match.route.startswith(OF_A_STUDY):
        return str(view.kwargs["slug"])
    return str(view.study_slug()) if hasattr(view, "study_slug") else ""


class BoundedJSONParser(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        # Later versions of REST framework raise this before they call a parser.
        if int(parser_context["request"].META["CONTENT_LENGTH"]) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise exceptions.ParseError("The JSON is nested too deeply.") from None


def caller(request: Request) -> User:
    if not isinstance(request.user, User):
        raise exceptions.NotAuthenticated
    return request.user


def allow_only(request: Request, names: Collection[str]) -> None:
    """A mistyped filter must not pass for one that everything matches."""
    if unknown := [name for name in request.query_params if name not in names]:
        advice = f"Use: {', '.join(names)}." if names else "This route takes none."
        raise Invalid(dict.fromkeys(unknown, f"There is no such parameter. {advice}"))


@contextmanager
def at_fault(field: str) -> Iterator[None]:
    """For a reader of input that refuses without naming a field, which would pass for a conflict."""
    try:
        yield
    except (Invalid, Forbidden):
        raise
    except Refusal as refusal:
        raise Invalid({field: str(refusal)}) from None


def as_file(data: Any) -> dict[str, Any]:
    """A body that stands for a TOML file, and so goes to that file's reader and to no serializer."""
    if not isinstance(data, dict):
        raise Invalid({"body": "Send a JSON object."})
    left: list[Any] = [data]
    while left:
        if isinstance(value := left.pop(), dict | list):
            left += [*value, *value.values()] if isinstance(value, dict) else value
        elif isinstance(value, str) and UNSTORABLE.search(value):
            raise Invalid({"body": "It holds a broken character that cannot be stored."})
    return dict(data)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    # That module loads this one, through the settings.
    from rest_framework.views import exception_handler

    if isinstance(error, RequestDataTooBig):
        most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        error = exceptions.ParseError(f"The request is too large. Files aside, it can have {most:,} bytes.")
    if isinstance(error, Invalid):
        return Response({"detail": "Some of the input is not valid.", "errors": error.errors}, status=400)
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=403 if isinstance(error, Forbidden) else 409)
    return exception_handler(error, context)


class Input(serializers.Serializer[Any]):
    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        """A key that is not known is refused, since a misspelt cap would otherwise be no cap."""
        given = cls(data=data)
        if not given.is_valid():
            raise Invalid({field: _first(faults) for field, faults in given.errors.items()})
        if unknown := list(_unknown(given, data)):
            raise Invalid({ascii(key)[1:-1]: "This key is not known." for key in unknown})
        return dict(given.validated_data)


def _unknown(field: Any, data: Any) -> Iterator[str]:
    """Also within an `Input` that it holds."""
    if isinstance(field, serializers.ListSerializer):
        for each in data or ():
            yield from _unknown(field.child, each)
    elif isinstance(field, Input):
        for key in data or ():
            yield from _unknown(field.fields[key], data[key]) if key in field.fields else [key]


def _first(faults: Any) -> str:
    if isinstance(faults, dict):
        return _first(list(faults.values()))
    # In a list of objects, a sound one has an empty entry.
    return _first(next(filter(None, faults))) if isinstance(faults, list) else str(faults)
