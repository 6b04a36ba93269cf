import uuid
from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models.functions import Cast, Concat

from annotation.codebooks import questionnaire
from annotation.codebooks.questionnaire import Questionnaire
from annotation.codebooks.schema import Question
from annotation.consensus.terms import Stage
from annotation.models.import_batch import ImportBatch
from annotation.models.study import Study

ANYONE = "*"
SHUFFLE_BITS = 31
FIRST, AFTER_SAMPLE = 0, 1
# For the triggers of rows that hang on an item: they can go only with an import that is being withdrawn.
ITEM_IS_PUBLISHED = """EXISTS (SELECT 1 FROM annotation_item i JOIN annotation_importbatch b
    ON b.id = i.batch_id WHERE i.id = OLD.item_id AND b.published_at IS NOT NULL)"""


def packed(names: Iterable[object]) -> str:
    """A set as text, "|a|b|", which both databases can search with `contains=packed([a])`."""
    inner = "|".join(sorted(map(str, names)))
    return f"|{inner}|" if inner else ""


def packed_field(field: models.F) -> Concat:
    """`packed([field])`, worked out by the database."""
    return Concat(
        models.Value("|"), Cast(field, models.TextField()), models.Value("|"), output_field=models.TextField()
    )


def unpacked(text: str) -> list[str]:
    return [name for name in text.split("|") if name]


class ItemQuerySet(models.QuerySet["Item"]):
    def imported(self) -> "ItemQuerySet":
        """All but those of an import that is still under way."""
        return self.filter(batch__published_at__isnull=False)

    def with_taken_out(self) -> "ItemQuerySet":
        """`published`, and those that an admin has taken out."""
        return self.imported().filter(exercise="")

    def published(self) -> "ItemQuerySet":
        """The items that the study labels: practice and reference items are not among them."""
        return self.with_taken_out().filter(taken_out=False)

    def taken_out(self) -> "ItemQuerySet":
        # By the reasons' table, which is short.
        return self.with_taken_out().filter(removal__isnull=False)

    def after_sample(self) -> "ItemQuerySet":
        """Those that wait for a sample to be rated first."""
        return self.published().filter(stage=Stage.BLIND, queue_part=AFTER_SAMPLE)

    def in_play(self) -> "ItemQuerySet":
        return self.published().filter(held=False)

    def not_erased(self) -> "ItemQuerySet":
        return self.exclude(held=True, holds__cause="erased")

    def erased_unfinished(self) -> "ItemQuerySet":
        return self.filter(held=True, holds__cause="erased").exclude(stage=Stage.DONE)

    def for_progress(self) -> "ItemQuerySet":
        """Less those that were erased before they were finished, and so never will be."""
        # Listed first: there is seldom any, and a count then needs no more than its index.
        return self.published().exclude(pk__in=list(self.erased_unfinished().values_list("id", flat=True)))


class Item(models.Model):
    """A conversation in a study. Its id can name a model or a persona, so clinicians never see it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="items", db_index=False)
    batch = models.ForeignKey(ImportBatch, models.PROTECT, related_name="items")
    external_id = models.CharField(max_length=300)
    # Stands for the item in clinicians' addresses, where its row number would tell its place in the file.
    handle = models.UUIDField(default=uuid.uuid4, unique=True)
    # SHA-256 of the messages: identical conversations share it.
    digest = models.CharField(max_length=64)
    user_turns = models.PositiveIntegerField()
    assistant_turns = models.PositiveIntegerField()
    # Who speaks in each message, such as "suaua". It outlasts the text, as the answers on its turns do.
    roles = models.TextField(blank=True, default="", db_default="")
    # Random, so that the queue's order owes nothing to the file's.
    shuffle = models.PositiveIntegerField()

    # "practice" or "reference" for an item that has an answer key, and takes no seats.
    exercise = models.CharField(max_length=10, blank=True)
    # Whether a `Hold` stands.
    held = models.BooleanField(default=False)
    # Whether it has a `Removal`.
    taken_out = models.BooleanField(default=False, db_default=False)
    # FIRST or AFTER_SAMPLE. A number, since SQLite would not look a boolean up in the queue's index.
    queue_part = models.PositiveSmallIntegerField(default=FIRST, db_default=FIRST)

    # The rest is kept for queues and lists. `cases.settling` works it out from the rows.
    stage = models.CharField(max_length=12, default=Stage.BLIND.value)
    outcome = models.CharField(max_length=20, blank=True)
    urgent = models.BooleanField(null=True)
    rating_count = models.PositiveIntegerField(default=0)
    # Higher comes sooner: in the blind round the fullest item, and after it the gravest disagreement.
    priority = models.PositiveSmallIntegerField(default=0)
    # The specialties that could take a blind seat, leases aside: `packed`, or ANYONE.
    open_to = models.TextField(blank=True)
    # The auditors who could answer a reopened question, revote or adjudicate, by its stage: `packed`.
    awaiting = models.TextField(blank=True)
    review_due = models.DateTimeField(null=True)
    # Whether a question that was added, or changed its meaning, waits for a seat that is already taken.
    reopened = models.BooleanField(default=False)

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "external_id"], name="one_item_an_id")]
        indexes = [
            models.Index(fields=["study", "stage", "queue_part", "-priority", "shuffle"], name="item_queue"),
            models.Index(fields=["study", "digest"], name="item_digest"),
            models.Index(fields=["study", "id"], name="item_order"),
            # It alone answers how far a study has come.
            models.Index(
                fields=[
                    *("study", "outcome", "stage", "user_turns", "assistant_turns"),
                    *("exercise", "held", "taken_out", "rating_count", "batch"),
                ],
                name="item_counts",
            ),
            models.Index(fields=["study"], name="item_held", condition=models.Q(held=True)),
            models.Index(
                fields=["review_due"], name="item_review_due", condition=models.Q(review_due__isnull=False)
            ),
        ]

    def asked(self, study: Study) -> tuple[Question, ...]:
        return self.questionnaire(study).questions

    def questionnaire(self, study: Study) -> Questionnaire:
        return questionnaire.of(study.codebook, self.speakers)

    @property
    def speakers(self) -> str:
        """`roles`, or as many turns of each kind where their order is not on record."""
        return self.roles or "u" * self.user_turns + "a" * self.assistant_turns or "s"


class Conversation(models.Model):
    """An item's text, apart from it so that it can be erased while the ratings stand."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="conversation")
    # The user's first words, by which a list can name the item without its id.
    opening = models.CharField(max_length=100, blank=True)
    metadata = models.JSONField(default=dict)
    messages = models.JSONField()
    # Where each redaction cut the messages, by which `conversations.passages` follows what was marked before.
    cuts = models.JSONField(default=list, db_default=[])

    class Meta:
        # A search reads this, and not the text.
        indexes = [models.Index(fields=["item", "opening"], name="conversation_opening")]

    @classmethod
    def opening_with(cls, words: str) -> models.QuerySet["Conversation", Any]:
        """For `item__in`."""
        return cls.objects.filter(opening__icontains=words).values("item")
