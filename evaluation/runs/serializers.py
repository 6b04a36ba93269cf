"""What the routes for runs take and give."""

from typing import Any

from rest_framework import serializers

from clinquorum.core.api import Input
from clinquorum.core.api_paging import page_of
from evaluation.models import Endpoint, Run
from evaluation.protocols.assess.options import Ask


class CapSerializer(Input):
    cost_cap = serializers.FloatField(required=False, allow_null=True, help_text="Null for no cap.")


class ResumeSerializer(CapSerializer):
    without_removed = serializers.BooleanField(
        required=False, help_text="Go on without the models and judges whose endpoints were removed."
    )


class PlanSerializer(CapSerializer):
    release = serializers.CharField(help_text="NAME@VERSION")
    protocol = serializers.CharField()
    models = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=100,
        help_text="Registered endpoints' names.",
    )
    judges = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=100, help_text="Names, as for models."
    )
    baseline = serializers.BooleanField(required=False, help_text="Whether to run the keyword baseline too.")
    prompts = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    temperatures = serializers.ListField(child=serializers.FloatField(), required=False, max_length=100)
    repeats = serializers.IntegerField(required=False)
    split = serializers.ChoiceField(Run.Split.values, required=False)
    concurrency = serializers.IntegerField(required=False, allow_null=True)
    codebook = serializers.CharField(
        required=False,
        help_text="For assess: a name, or study:SLUG. By default the release's own.",
    )
    by = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=100,
        help_text="For assess: the metadata fields to group the results by.",
    )
    ask = serializers.ChoiceField(
        [each.value for each in Ask],
        required=False,
        help_text="For assess: one call fills in the whole form, or each question has its own.",
    )
    judge_prompt = serializers.CharField(required=False, help_text="For assess: NAME or NAME@VERSION.")
    patient = serializers.CharField(required=False, help_text="For personas: the endpoint that plays them.")
    patient_prompt = serializers.CharField(required=False, help_text="For personas: NAME or NAME@VERSION.")
    max_turns = serializers.IntegerField(required=False, help_text="For personas: both sides together.")


class PromptSerializer(Input):
    protocol = serializers.CharField(help_text="Or assess-judge, for a codebook's judges, or assess-patient.")
    name = serializers.CharField(help_text="In a response, as a run names it: with @VERSION unless built in.")
    text = serializers.CharField()


class EndpointSerializer(serializers.ModelSerializer[Endpoint]):
    class Meta:
        model = Endpoint
        fields = ["name", "model", "approved_for_real", "input_price", "output_price", "max_tokens"]
        fields += ["id", "currency", "json_schema"]


class RunBriefSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField()
    state = serializers.CharField(help_text=", ".join(Run.State.values))
    cause = serializers.CharField(help_text="Why it is paused.")
    release = serializers.CharField()
    release_sha256 = serializers.CharField()
    protocol = serializers.CharField()
    split = serializers.CharField()
    models = serializers.ListField(child=serializers.CharField())
    planned_calls = serializers.IntegerField()
    calls = serializers.DictField(child=serializers.IntegerField(), help_text="By final outcome.")
    spent = serializers.FloatField(allow_null=True, help_text="Null where prices are in several currencies.")
    currency = serializers.CharField(help_text="Of `spent` and the cap. Empty where prices name none.")
    spent_by_currency = serializers.DictField(child=serializers.FloatField())
    cost_cap = serializers.FloatField(allow_null=True)
    started_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)


class RunStatusSerializer(RunBriefSerializer):
    conditions = serializers.ListField(child=serializers.DictField(), help_text="Each one's calls so far.")
    judges = serializers.ListField(child=serializers.DictField(), help_text="Each one's calls so far.")
    patient = serializers.DictField(required=False, help_text="For personas: its calls and conversations.")
    failures = serializers.ListField(child=serializers.DictField(), help_text="The commonest causes.")
    cautions = serializers.ListField(child=serializers.CharField())


RunPageSerializer = type(page_of(RunBriefSerializer, "RunPage"))


class RunEstimateSerializer(serializers.Serializer[Any]):
    items = serializers.IntegerField()
    conditions = serializers.IntegerField()
    calls = serializers.IntegerField(help_text="Those that go to an endpoint.")
    likely_cost = serializers.FloatField(
        allow_null=True, help_text="Null unless all have prices, in one currency."
    )
    most_cost = serializers.FloatField(allow_null=True, help_text="If every reply ran to the token limit.")
    currency = serializers.CharField()
    models = serializers.ListField(child=serializers.DictField())
    unsupported = serializers.ListField(child=serializers.CharField())
