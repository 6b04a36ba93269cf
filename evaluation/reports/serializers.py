"""The main keys of what the API gives, for its schema."""

from typing import Any

from rest_framework import serializers as fields

from annotation.agreement.api import EstimateSerializer

Serializer = fields.Serializer[Any]


class ScoredConditionSerializer(Serializer):
    id = fields.IntegerField()
    model = fields.CharField()
    prompt = fields.CharField()
    temperature = fields.FloatField(allow_null=True)
    unsupported = fields.CharField(help_text="Why the model could not be run in this condition, if so.")
    calls = fields.DictField(child=fields.IntegerField(), help_text="By final outcome.")
    metrics = fields.DictField(child=EstimateSerializer())
    measures = fields.DictField(help_text="Each metric's label and denominator.")
    groups = fields.DictField(required=False, help_text="Under `assess`, `metrics` by field and value.")
    corrected = fields.DictField(allow_null=True, help_text="`metrics` and `groups`, corrected by an audit.")
    judges = fields.ListField(child=fields.DictField(), help_text="Each judge's own leading metrics.")
    warnings = fields.ListField(child=fields.CharField())


class RunReportSerializer(Serializer):
    run = fields.IntegerField()
    state = fields.CharField()
    protocol = fields.CharField()
    release = fields.DictField(help_text="Its reference, title and sha256.")
    split = fields.CharField()
    code_version = fields.CharField()
    started_at = fields.DateTimeField()
    finished_at = fields.DateTimeField(allow_null=True)
    calls = fields.DictField(child=fields.IntegerField(), help_text="By final outcome.")
    cautions = fields.ListField(child=fields.CharField())
    audit = fields.DictField(allow_null=True, help_text="The clinicians' audit of its judges, if any.")
    prompts = fields.DictField(child=fields.CharField())
    models = fields.ListField(child=fields.DictField(), help_text="Each model's range across conditions.")
    codebook = fields.DictField(allow_null=True, help_text="What the judges filled in, under `assess`.")
    patient = fields.DictField(
        allow_null=True, help_text="The simulated patient, and the personas that fail."
    )
    comparisons = fields.DictField(allow_null=True, help_text="Under `assess`, pairs of models by metric.")
    corrected_comparisons = fields.DictField(allow_null=True)
    corrected_by = fields.CharField(help_text="clinicians, simulated raters, or empty.")
    effects = fields.ListField(child=fields.DictField(), help_text="Of prompt and of temperature.")
    panel = fields.DictField(allow_null=True, help_text="The judge report, where the run has judges.")
    disputed = fields.ListField(child=fields.DictField(), help_text="The items that models differ on most.")
    conditions = ScoredConditionSerializer(many=True)


class FigureItemSerializer(Serializer):
    position = fields.IntegerField(help_text="Its place in the release, by which to ask for it.")
    id = fields.CharField()
    value = fields.FloatField(allow_null=True, help_text="Its part in the figure. Null if unanswered.")
    answers = fields.CharField()


class CallSerializer(Serializer):
    item = fields.CharField()
    condition = fields.IntegerField()
    repeat = fields.IntegerField()
    outcome = fields.CharField()
    cause = fields.CharField()
    answer = fields.JSONField(allow_null=True)
    reply = fields.CharField()
    request = fields.DictField(allow_null=True)
    response = fields.DictField(allow_null=True, help_text="The HTTP status and the body as it came.")


class RunItemSerializer(Serializer):
    id = fields.CharField()
    messages = fields.ListField(child=fields.DictField())
    questions = fields.ListField(child=fields.DictField(), help_text="The label, votes and answers of each.")
    calls = CallSerializer(many=True)


class BoardSerializer(Serializer):
    release = fields.CharField()
    protocol = fields.CharField()
    split = fields.CharField()
    models = fields.IntegerField()


class StandingSerializer(Serializer):
    model = fields.CharField()
    standing = fields.CharField(help_text="leader, tied, behind or unranked.")
    mean = EstimateSerializer()
    difference = EstimateSerializer(allow_null=True, help_text="From the leader, item by item.")
    p = fields.FloatField(allow_null=True, help_text="After Holm's correction.")
    ranges = fields.DictField(help_text="Across its conditions, by measure.")
    corrected = fields.DictField(
        allow_null=True, help_text="Its standing, mean, difference and p, corrected."
    )


class LeaderboardSerializer(Serializer):
    measure = fields.CharField()
    ranked_by = fields.CharField(allow_null=True, help_text="corrected or judges: what orders `models`.")
    codebooks = fields.ListField(child=fields.DictField(), help_text="Each has a leaderboard of its own.")
    settings = fields.ListField(child=fields.CharField())
    falls = fields.ListField(child=fields.DictField(), help_text="Reruns that did much worse than before.")
    cautions = fields.ListField(child=fields.CharField())
    models = StandingSerializer(many=True)
    conditions = ScoredConditionSerializer(many=True)
