from typing import Any

from rest_framework import serializers

from clinquorum.core.api import Input
from evaluation.clinician_checks import progress, studies


class SetupSerializer(Input):
    clinicians = serializers.ListField(
        child=serializers.EmailField(),
        required=False,
        help_text="Their emails. The default is the panel of the release's study, or of the round before.",
    )
    seed = serializers.IntegerField(required=False, min_value=0, max_value=studies.MOST_SEED)
    ethics_reference = serializers.CharField(
        required=False, help_text="For real conversations, in place of the one that is inherited."
    )
    safety_contact = serializers.EmailField(required=False)


def take_setup(asked: dict[str, Any]) -> studies.Setup:
    """Takes its fields out of what a `SetupSerializer` read."""
    given = {name: asked.pop(name) for name in SetupSerializer().get_fields() if name in asked}
    if "clinicians" in given:
        given["clinicians"] = studies.raters_named(given["clinicians"])
    return studies.Setup(**given)


class ReferralSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField([progress.PREPARING, progress.FAILED, progress.RATING, progress.FINISHED])
    error = serializers.CharField()
    run = serializers.IntegerField()
    study = serializers.CharField()
    seed = serializers.IntegerField()
    items = serializers.IntegerField(help_text="How many went to clinicians.")
    done = serializers.IntegerField()
    spared = serializers.IntegerField(
        required=False, help_text="Those that repeat another, or had been rated already."
    )
    held = serializers.IntegerField(help_text="Unfinished items that wait for an admin.")
    lacking = serializers.JSONField(help_text="A sentence on whom the panel lacks, or an empty text or list.")
    simulated = serializers.BooleanField()
