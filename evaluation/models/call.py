import zlib

from django.db import models
from django.db.models import Q

from benchmarks.content.canonical import sha256
from benchmarks.models import ReleaseItem
from evaluation.models.endpoint import Endpoint
from evaluation.models.run import Condition, Run
from evaluation.outcomes import Outcome

# The calls that a run plans and counts. Those of judges, patients and abandoned sessions come on top.
TESTED = Q(subject=None, partner=None, abandoned=False)


class Call(models.Model):
    """One question to one model. The row is made when it can be sent, and filled in once."""

    class Oddity(models.TextChoices):
        PROMPT_CUT = "prompt_cut"
        LIMIT_IGNORED = "limit_ignored"
        OVERFLOW = "overflow"

    run = models.ForeignKey(Run, models.PROTECT, related_name="calls", db_index=False)
    condition = models.ForeignKey(Condition, models.PROTECT, related_name="calls", db_index=False)
    item = models.ForeignKey(ReleaseItem, models.PROTECT, related_name="+")
    # From 1.
    repeat = models.PositiveIntegerField()
    # Tells apart the calls of a protocol that makes several about one item. Empty where it makes one.
    step = models.CharField(max_length=100, blank=True)
    # The step of the same repeat that must end before this one is sent.
    after = models.CharField(max_length=100, blank=True)
    # For a judge's call, the call whose reply it grades and the statement's key. Its step joins the two.
    subject = models.ForeignKey("self", models.PROTECT, null=True, related_name="gradings")
    statement = models.CharField(max_length=70, blank=True)
    # For a patient's call, the condition whose chatbot it is talking with.
    partner = models.ForeignKey(Condition, models.PROTECT, null=True, related_name="patient_calls")
    # Whether it has a reply to grade, about which some judge may have more to be asked.
    to_judge = models.BooleanField(default=False)
    # Who is asked. None for the keyword baseline, and for a stored conversation.
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, null=True, related_name="+", db_index=False)

    outcome = models.CharField(
        max_length=9, choices=[(each.value, each.value) for each in Outcome], default=Outcome.PENDING.value
    )
    # Also the fence: only the process that made the latest claim may fill in the row.
    attempts = models.PositiveIntegerField(default=0)
    # Attempts that went wrong since someone last set the call going.
    faults = models.PositiveIntegerField(default=0)
    # In flight, the end of its lease. After a fault, when to try again. Until then it holds its place.
    due_at = models.DateTimeField(null=True, db_index=True)
    # The most that the attempt in flight can cost.
    reserved = models.FloatField(default=0)

    # What a chatbot with an API of its own knows the conversation by.
    session = models.JSONField(null=True)
    # Whether an attempt may have reached a chatbot that keeps its own history. It is then never sent again.
    reached = models.BooleanField(default=False, db_default=False)
    # How often its conversation has been started again since someone last set it going.
    restarts = models.PositiveSmallIntegerField(default=0, db_default=0)
    # Whether its conversation was interrupted and started again. It is paid for, and in no figure.
    abandoned = models.BooleanField(default=False, db_default=False)

    # What the protocol read in the reply. It holds options and numbers, never free text.
    answer = models.JSONField(null=True)
    served_model = models.CharField(max_length=200, blank=True)
    response_id = models.CharField(max_length=200, blank=True)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    # Of all its attempts.
    cost = models.FloatField(default=0)
    seconds = models.FloatField(null=True)
    oddity = models.CharField(max_length=13, choices=Oddity, blank=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["condition", "item", "repeat", "step"], name="one_call_a_step")
        ]
        indexes = [
            models.Index(fields=["condition", "outcome", "id"], name="call_outcome"),
            models.Index(fields=["run", "outcome", "endpoint", "id"], name="call_queue"),
            models.Index(fields=["run", "to_judge", "id"], condition=Q(to_judge=True), name="call_to_judge"),
        ]


class SentMessages(models.Model):
    """A request's messages as JSON, kept once however many models, temperatures and repeats send them."""

    # Of the item's number and the content, so that erasing one item never touches another.
    sha256 = models.CharField(max_length=64, primary_key=True)
    item = models.ForeignKey(ReleaseItem, models.PROTECT, related_name="+")
    # Empty for a judge's request, which is in `packed`. `text` reads either.
    content = models.TextField()
    packed = models.BinaryField(null=True)
    # The request about the same reply whose text was zlib's dictionary for this one. It has none itself.
    like = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="+")

    @classmethod
    def compressed(cls, item_id: int, text: str, like: "SentMessages | None" = None) -> "SentMessages":
        """The requests about one reply differ by little more than a sentence, and only that takes space."""
        known = like.text if like else ""
        if like and known == text:
            return like
        packer = zlib.compressobj(zdict=known.encode())
        # The key names the dictionary too, so that whichever process stores a row, it is read the same way.
        key = sha256(f"{item_id}:like {like.pk if like else 'none'}:{text}")
        packed = packer.compress(text.encode()) + packer.flush()
        return cls(sha256=key, item_id=item_id, packed=packed, like=like)

    @property
    def text(self) -> str:
        if self.packed is None:
            return self.content
        known = self.like.text if self.like else ""
        return zlib.decompressobj(zdict=known.encode()).decompress(self.packed).decode()


class Exchange(models.Model):
    """The words of a call's last attempt, apart from its figures so that they can be erased."""

    call = models.OneToOneField(Call, models.PROTECT, primary_key=True, related_name="exchange")
    address = models.TextField(blank=True)
    # None where nothing was sent.
    messages = models.ForeignKey(SentMessages, models.PROTECT, null=True, related_name="+")
    # The rest of the request.
    parameters = models.JSONField(default=dict)
    # What `endpoints.turns.arranged` was given, where it changed the messages on their way out.
    arrangement = models.JSONField(null=True)
    status = models.PositiveIntegerField(null=True)
    body = models.TextField(blank=True)
    # Why the call has no answer.
    cause = models.TextField(blank=True)
    erased = models.BooleanField(default=False)
