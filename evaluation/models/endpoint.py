from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from evaluation import placeholders

MOST_IN_FLIGHT, LONGEST_ADDRESS, HOTTEST = 512, 500, 2
BASELINE_MODEL = "Keyword baseline"


def _between(least: float, most: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class Endpoint(models.Model):
    """One model at one OpenAI-compatible address, or a chatbot whose own API is described."""

    class Stream(models.TextChoices):
        PIECES = "pieces", "Each part adds to the reply"
        SNAPSHOTS = "snapshots", "Each part holds the whole reply so far"

    class TokenParameter(models.TextChoices):
        MAX_TOKENS = "max_tokens", "max_tokens"
        MAX_COMPLETION_TOKENS = "max_completion_tokens", "max_completion_tokens"

        @classmethod
        def other_than(cls, *tried: str) -> str:
            return next(name for name in cls.values if name not in tried)

    # What reports call the model.
    name = models.CharField(max_length=200)
    base_url = models.CharField(max_length=LONGEST_ADDRESS)
    model = models.CharField(max_length=200)
    sealed_key = models.TextField(blank=True)
    # Where a run's file said the key is. Only the command reads it, never a worker or a page.
    key_variable = models.CharField(max_length=200, blank=True)
    # The older one is the default: a server that does not know the newer one may ignore it in silence.
    token_parameter = models.CharField(
        max_length=21, choices=TokenParameter, default=TokenParameter.MAX_TOKENS
    )
    max_tokens = models.PositiveIntegerField(default=2048, validators=_between(1, 1_000_000))
    takes_temperature = models.BooleanField(default=True)
    max_temperature = models.FloatField(default=HOTTEST, validators=_between(0, HOTTEST))
    # Added to every request. "{key}" in a header or the query stands for the key.
    extra_body = models.JSONField(default=dict, blank=True)
    headers = models.JSONField(default=dict, blank=True)
    query = models.JSONField(default=dict, blank=True)
    # Only a described endpoint has a body, which is posted to `base_url` itself. See `endpoints.bodies`.
    body = models.JSONField(null=True, blank=True)
    # JMESPath expressions, and how a streamed reply is put together. See `endpoints.readings`.
    reply = models.CharField(max_length=500, blank=True)
    session = models.CharField(max_length=500, blank=True)
    stream = models.CharField(max_length=9, choices=Stream, blank=True)
    stream_end = models.CharField(max_length=500, blank=True)
    # What its chat template needs. See `endpoints.turns`.
    join_turns = models.BooleanField(default=False)
    takes_system = models.BooleanField(default=True)
    # Whether new runs hold its answers to a JSON schema, and whether the test saw it obey one.
    json_schema = models.BooleanField(default=False)
    obeys_schema = models.BooleanField(default=False)
    # Whether a schema may limit lengths. Some providers reject that, and small models ramble without it.
    schema_limits = models.BooleanField(default=True)
    approved_for_real = models.BooleanField(default=False)
    # An ISO 4217 code. Prices without one are all taken to be in one currency, which has no name.
    currency = models.CharField(max_length=3, blank=True)
    # For a million tokens.
    input_price = models.FloatField(null=True, blank=True, validators=_between(0, 1e9))
    output_price = models.FloatField(null=True, blank=True, validators=_between(0, 1e9))
    requests_per_minute = models.PositiveIntegerField(
        null=True, blank=True, validators=_between(1, 1_000_000)
    )
    concurrency = models.PositiveIntegerField(default=8, validators=_between(1, MOST_IN_FLIGHT))
    timeout = models.PositiveIntegerField(default=300, validators=_between(1, 3600))
    # The earliest that any process may send the next request, by the rate limit or a Retry-After.
    free_at = models.DateTimeField(default=timezone.now)
    # False for one that a run's file described, and for one that has been removed.
    registered = models.BooleanField(default=True)
    removed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name"], condition=Q(registered=True), name="one_endpoint_a_name")
        ]

    @property
    def has_key(self) -> bool:
        return bool(self.sealed_key)

    @property
    def described(self) -> bool:
        return self.body is not None

    @property
    def url(self) -> str:
        return self.base_url if self.described else ""

    @property
    def keeps_history(self) -> bool:
        return self.described and placeholders.MESSAGES not in placeholders.texts_in(self.body)

    @property
    def sends_session(self) -> bool:
        return placeholders.SESSION in placeholders.texts_in([self.body, self.headers, self.query])

    @property
    def makes_session(self) -> bool:
        return bool(self.session)

    @property
    def priced(self) -> bool:
        return self.input_price is not None and self.output_price is not None

    @property
    def charges(self) -> bool:
        return bool(self.input_price or self.output_price)

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * (self.input_price or 0) + output_tokens * (self.output_price or 0)) / 1e6
