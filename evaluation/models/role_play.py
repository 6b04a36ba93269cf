import uuid

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models import Item, Study
from clinquorum.core.models import Job, User
from evaluation.models.endpoint import Endpoint


class RolePlay(models.Model):
    """How a study's clinicians talk with chatbots. Whether they may now is `Study.role_play`."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="+")
    chatbots = models.ManyToManyField(Endpoint, related_name="+", blank=True)
    system_prompt = models.TextField(blank=True)
    # Rises with each change, so that results can tell one wording from another.
    prompt_version = models.PositiveIntegerField(default=0)
    instructions = models.TextField(blank=True)
    # Of both sides together.
    max_turns = models.PositiveSmallIntegerField(
        default=20, validators=[MinValueValidator(2), MaxValueValidator(200)]
    )
    cost_cap = models.FloatField(null=True, blank=True, validators=[MinValueValidator(0)])


class Chat(models.Model):
    """One clinician's conversation. Once it has ended, its text is in its item or nowhere."""

    class State(models.TextChoices):
        WRITING = "writing"
        # In these two, `job` is at work, or has failed.
        REPLYING = "replying"
        FINISHING = "finishing"
        FINISHED = "finished"
        DISCARDED = "discarded"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    play = models.ForeignKey(RolePlay, models.CASCADE, related_name="chats")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="+")
    # As they were when it began. `setup` is a digest of the endpoint's address, model and kind.
    model = models.CharField(max_length=200)
    setup = models.CharField(max_length=64)
    system_prompt = models.TextField(blank=True)
    prompt_version = models.PositiveIntegerField(default=0)

    state = models.CharField(max_length=10, choices=State, default=State.WRITING)
    messages = models.JSONField(default=list)
    draft = models.TextField(blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    session = models.JSONField(null=True)
    replied_at = models.DateTimeField(null=True)
    # Whether the last turn may have reached a chatbot that keeps its own history, with no reply stored.
    reached = models.BooleanField(default=False)
    # Why the last reply failed. It may name the chatbot, so it is for admins outside the panel.
    cause = models.TextField(blank=True)
    cost = models.FloatField(default=0)
    # The most that the request in flight can cost.
    reserved = models.FloatField(default=0)
    item = models.OneToOneField(Item, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["play", "author"],
                condition=~Q(state__in=["finished", "discarded"]),
                name="one_chat_at_a_time",
            )
        ]

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.state in (Job.State.QUEUED, Job.State.RUNNING)

    @property
    def unanswered(self) -> bool:
        return len(self.messages) % 2 == 1


UNDER_WAY = ~Q(state__in=[Chat.State.FINISHED, Chat.State.DISCARDED])
