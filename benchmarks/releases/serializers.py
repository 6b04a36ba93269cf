"""What the API takes for a release's card, wherever a release is made."""

from rest_framework import serializers

from clinquorum.core.api import Input


class CreditsSerializer(Input):
    title = serializers.CharField(max_length=300, required=False)
    description = serializers.CharField(max_length=10_000, allow_blank=True, required=False)
    creators = serializers.CharField(max_length=1000, allow_blank=True, required=False)
    licence = serializers.CharField(max_length=1000, allow_blank=True, required=False)
    citation = serializers.CharField(max_length=5000, allow_blank=True, required=False)

    @classmethod
    def among(cls, given: dict[str, str]) -> dict[str, str]:
        return {name: given[name] for name in CreditsSerializer().get_fields() if name in given}
