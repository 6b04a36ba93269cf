"""A mapping and a preview in the API, for a study's imports and for outside benchmarks."""

from typing import Any

from rest_framework import serializers

from annotation.importers.reports import Report
from clinquorum.core.api import Input


def _repeated(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, help_text=help_text)


class MappingSerializer(Input):
    """A mapping is given as with the import commands' flags."""

    field = _repeated("Each is PART=NAME, such as `id=Session`.")
    speaker = _repeated("Each is NAME=ROLE, such as `Bot=assistant`.")
    question = _repeated("Each is NAME=KEY, such as `Risk=risk_level`.")


class ReportSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField(required=False)
    duplicates = serializers.IntegerField(required=False)
    turns = serializers.IntegerField(required=False)
    held = serializers.IntegerField(
        required=False, help_text="Held back by the scan for identifying details."
    )
    notes = _repeated("What you should know of how it was read.")
    faults = serializers.ListField(child=serializers.DictField(), required=False)
    flags = serializers.ListField(
        required=False, help_text="For each doubt, the mappings that would settle it."
    )
    found = serializers.DictField(required=False, help_text="The names of columns, speakers and questions.")
    preview = serializers.DictField(required=False, help_text="Some of the records, as they were read.")


def previewed(report: Report) -> dict[str, Any]:
    doubts = {"faults": report.faults, "flags": report.choices(), "found": report.found}
    return report.record() | doubts | {"preview": report.preview}
