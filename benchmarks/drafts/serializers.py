"""What the API takes and gives of a draft."""

import math
from typing import Any

from rest_framework import serializers

from benchmarks.content.items import Split
from benchmarks.curation.selection import DROP, KEEP
from benchmarks.models import Choice
from benchmarks.releases.serializers import CreditsSerializer
from clinquorum.core.api import Input


class LatestFreezeSerializer(serializers.Serializer[Any]):
    state = serializers.CharField(help_text="`queued`, `running`, `done` or `failed`.")
    error = serializers.CharField()
    release = serializers.CharField(source="result.release", allow_null=True)


class DraftSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    studies = serializers.ListField(source="slugs", child=serializers.CharField())
    parent = serializers.CharField(source="parent.reference", allow_null=True)  # type: ignore[assignment]
    recipe = serializers.DictField(help_text="What differs from the defaults.")
    credits = serializers.DictField()
    working = serializers.BooleanField(source="freezing", help_text="Ask again while this is true.")
    freeze = LatestFreezeSerializer(source="job", allow_null=True)


class WholeDraftSerializer(DraftSerializer):
    """While it is being frozen, it has no more than in a list."""

    items = serializers.IntegerField(required=False)
    private = serializers.IntegerField(required=False)
    unsettled = serializers.IntegerField(required=False, help_text="The items on which `splits` bears.")
    flow = serializers.ListField(child=serializers.DictField(), required=False)
    cautions = serializers.ListField(child=serializers.CharField(), required=False)
    facets = serializers.DictField(required=False, help_text="What filters and strata can name.")
    shown = serializers.DictField(required=False, help_text="Send it with a freeze, to get this or nothing.")


class DraftItemSerializer(serializers.Serializer[Any]):
    key = serializers.IntegerField()
    id = serializers.CharField()
    study = serializers.CharField()
    labels = serializers.DictField()
    outcomes = serializers.DictField()
    left_out = serializers.CharField(allow_null=True, help_text="Why, if it is.")
    split = serializers.CharField(allow_null=True)


class NewDraftSerializer(Input):
    studies = serializers.ListField(child=serializers.CharField(), min_length=1, required=False)
    parent = serializers.CharField(required=False, help_text="Such as `risk@1.0.0`.")  # type: ignore[assignment]


class DraftFilterSerializer(Input):
    facet = serializers.CharField(help_text="One of the draft's `facets`, or `text`.")
    values = serializers.ListField(child=serializers.CharField(allow_blank=True), min_length=1)
    exclude = serializers.BooleanField(default=False)


class SplittingSerializer(Input):
    splits = serializers.ChoiceField(
        [KEEP, DROP], required=False, help_text="For items that await review or adjudication."
    )
    private = serializers.FloatField(min_value=0, max_value=0.99, required=False, help_text="A fraction.")
    seed = serializers.IntegerField(min_value=0, max_value=10**9, required=False)

    def validate_private(self, share: float) -> float:
        if math.isnan(share):
            raise serializers.ValidationError("A valid number is required.")
        return share


class RecipeSerializer(SplittingSerializer):
    name = serializers.CharField(required=False)
    filters = DraftFilterSerializer(many=True, required=False)
    keep_contested = serializers.BooleanField(required=False)
    sample_size = serializers.IntegerField(min_value=1, max_value=10**9, allow_null=True, required=False)
    strata = serializers.ListField(child=serializers.CharField(), max_length=2, required=False)
    equal_strata = serializers.BooleanField(required=False)
    group_keys = serializers.ListField(child=serializers.CharField(), allow_null=True, required=False)


class ChoicesSerializer(Input):
    keys = serializers.ListField(child=serializers.IntegerField(), min_length=1)
    verdict = serializers.ChoiceField(
        Choice.Verdict.values, allow_null=True, required=False, help_text="Null leaves it to the filters."
    )
    reason = serializers.CharField(max_length=200, default="", help_text="The release reports it.")
    split = serializers.ChoiceField(
        [*map(str, Split)], allow_null=True, required=False, help_text="Null leaves it to the draw."
    )


class FreezeSerializer(CreditsSerializer):
    name = serializers.CharField(required=False)
    version = serializers.CharField()
    no_metadata = serializers.BooleanField(required=False)
    drop_flagged_rationales = serializers.BooleanField(default=False)


class DraftFreezeSerializer(FreezeSerializer):
    shown = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        allow_empty=False,
        required=False,
        help_text="From reading the draft. If what it holds has changed since, this is a 409.",
    )


class NewReleaseSerializer(FreezeSerializer, SplittingSerializer):
    study = serializers.CharField(help_text="A slug, or several with commas between.")
    name = serializers.CharField()
    group_by = serializers.ListField(child=serializers.CharField(), required=False)
