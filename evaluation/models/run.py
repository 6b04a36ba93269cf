from typing import ClassVar

from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from benchmarks.models import Release, ReleaseItem
from clinquorum.core.models import User
from evaluation.models.endpoint import Endpoint

# In place of a model's name and prompt, where judges assess the release's own conversations.
STORED_MODEL, STORED_PROMPT = "Stored conversations", "as stored"


class Run(models.Model):
    """A grid of conditions on one release."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SCORING = "scoring"
        PAUSED = "paused"
        CANCELLED = "cancelled"
        FINISHED = "finished"

    class Split(models.TextChoices):
        PUBLIC = "public", "Public items"
        PRIVATE = "private", "Private items"
        ALL = "all", "Public and private items"

    SENDING = (State.QUEUED, State.RUNNING)

    release = models.ForeignKey(Release, models.PROTECT, related_name="runs")
    protocol = models.CharField(max_length=20)
    # The protocol's own settings, with a copy of whatever could be edited later.
    options = models.JSONField(default=dict, db_default={})
    split = models.CharField(max_length=7, choices=Split, default=Split.PUBLIC)
    # For a recovery round: it leaves out what this round and those before it sent to clinicians.
    recovers = models.ForeignKey("ScreeningRound", models.PROTECT, null=True, related_name="recoveries")
    repeats = models.PositiveIntegerField(default=1)
    # Calls in flight over all of its endpoints. Each endpoint's own limit holds as well.
    concurrency = models.PositiveIntegerField(null=True)
    cost_cap = models.FloatField(null=True)
    # With a simulated patient it falls whenever a conversation ends early, and `laid_out` falls with it.
    planned_calls = models.PositiveIntegerField()
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    code_version = models.CharField(max_length=60)
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    cause = models.TextField(blank=True)
    # Who last set it going. Their grant is what lets it send a private split.
    sender = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # Whether a command is working it. Workers then leave it alone.
    foreground = models.BooleanField(default=False)
    # The last sign of life from whatever is working it.
    heard_at = models.DateTimeField(default=timezone.now)
    # How many of the planned calls have their rows.
    laid_out = models.PositiveIntegerField(default=0)
    to_reread = models.BooleanField(default=False)
    spent = models.FloatField(default=0)
    finished_at = models.DateTimeField(null=True)
    # What compares its conditions, as JSON. Text, since jsonb would reorder the keys.
    summary = models.TextField(blank=True)

    @property
    def active(self) -> bool:
        return self.sending or self.state == self.State.SCORING

    @property
    def sending(self) -> bool:
        return self.state in self.SENDING

    @property
    def private(self) -> bool:
        return self.split != self.Split.PUBLIC

    def items(self) -> QuerySet[ReleaseItem]:
        items = self.release.items.all()
        if self.recovers:
            items = items.exclude(pk__in=self.recovers.sent_so_far().values("row"))
        return items if self.split == self.Split.ALL else items.filter(split=self.split)


class Tested(models.Manager["Condition"]):
    def get_queryset(self) -> QuerySet["Condition"]:
        return super().get_queryset().filter(judging=False, playing=False)


class Condition(models.Model):
    """One cell of the grid. It keeps its own copy of whatever could be edited later."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="conditions")
    # None for the keyword baseline, and for stored conversations.
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, null=True, related_name="conditions")
    model = models.CharField(max_length=200)
    prompt = models.CharField(max_length=80)
    prompt_text = models.TextField()
    # None leaves it to the endpoint.
    temperature = models.FloatField(null=True)
    max_tokens = models.PositiveIntegerField(null=True)
    # Whether its answers are asked for under a JSON schema.
    json_schema = models.BooleanField(default=False, db_default=False)
    repeats = models.PositiveIntegerField()
    # Why the model cannot be run in this condition.
    unsupported = models.TextField(blank=True)
    # True for a `Judge`, which `objects` and `run.conditions` leave out.
    judging = models.BooleanField(default=False)
    # True for a `Patient`, which they leave out too.
    playing = models.BooleanField(default=False, db_default=False)

    objects: ClassVar[models.Manager["Condition"]] = Tested()

    class Meta:
        ordering = ["id"]

    @property
    def stored(self) -> bool:
        return self.endpoint_id is None and self.prompt == STORED_PROMPT

    @property
    def setting(self) -> str:
        if self.endpoint_id is None:
            return self.prompt
        asked = "default temperature" if self.temperature is None else f"temperature {self.temperature:g}"
        asked += ", fixed answer format" * self.json_schema
        return f"{self.prompt}, {asked}" + (" (unsupported)" if self.unsupported else "")


class Judging(models.Manager["Judge"]):
    def get_queryset(self) -> QuerySet["Judge"]:
        return super().get_queryset().filter(judging=True, unsupported="")


class Judge(Condition):
    """A member of a run's panel. As a condition, its calls fall under every rule that a model's do.

    One that has been taken off the panel says so in `unsupported`, and `objects` leaves it out.
    """

    objects: ClassVar[models.Manager["Judge"]] = Judging()

    class Meta:
        proxy = True


class Playing(models.Manager["Patient"]):
    def get_queryset(self) -> QuerySet["Patient"]:
        return super().get_queryset().filter(playing=True)


class Patient(Condition):
    """The model that plays a run's personas. As with a judge, its calls fall under every rule."""

    objects: ClassVar[models.Manager["Patient"]] = Playing()

    class Meta:
        proxy = True


class Scores(models.Model):
    """A condition's figures as JSON. They can always be made again from its calls."""

    condition = models.OneToOneField(Condition, models.CASCADE, primary_key=True, related_name="scores")
    report = models.TextField()
    # Each item's part in the figures that models are compared on.
    by_item = models.TextField()


class KeptScores(models.Model):
    """A condition's figures from before its finished run was set going again.

    Leaderboards and safety cards show them until the run has finished with a result that is as whole.
    """

    condition = models.OneToOneField(Condition, models.CASCADE, primary_key=True, related_name="kept")
    report = models.TextField()
    by_item = models.TextField()
    # The share of its calls that an outage or a judge had spoiled.
    spoiled = models.FloatField()
    # Its model's rates as the run's audit corrected them, as JSON.
    corrected = models.TextField()
    finished_at = models.DateTimeField()
