"""Where released names have moved to. An old path still imports, and gives the same object as the new one.

A row moves a module with all that is inside it, one name as `module:name`, or a class's member as
`module:Class.member`. The module in such a row is given by today's path.
"""

import pkgutil
import sys
from collections.abc import Sequence
from functools import wraps
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from inspect import signature
from operator import attrgetter
from types import ModuleType
from typing import Any

MOVES: dict[str, str] = {
    "annotation.auditors.attributes": "annotation.attributes",
    "annotation.cases.casefile:CaseFile.verdict": "annotation.cases.casefile:CaseFile.consensus",
    "annotation.codebook_editor.forms:PublishForm": "annotation.codebook_editor.publish_form:PublishForm",
    "annotation.consensus.casefile": "annotation.cases.casefile",
    "annotation.consensus.rationales": "annotation.cases.rationales",
    "annotation.consensus.rows": "annotation.cases.rows",
    "annotation.consensus.settling": "annotation.cases.settling",
    "annotation.consensus.terms:Verdict": "annotation.consensus.terms:Consensus",
    "annotation.editing": "annotation.codebook_editor",
    "annotation.editing.queries": "annotation.studies.codebooks",
    "annotation.exercises.views": "annotation.ratings.practice_views",
    "annotation.items.metadata": "annotation.conversations.metadata",
    "annotation.items.names": "annotation.redaction.item_ids",
    "annotation.items.openings": "annotation.conversations.openings",
    "annotation.items.statements": "annotation.conversations.statements",
    "annotation.onboarding.consent": "annotation.admission.consent",
    "annotation.onboarding.gate": "annotation.admission.gate",
    "annotation.onboarding.standing": "annotation.admission.standing",
    "annotation.panels.views": "annotation.studies.panel_views",
    "annotation.privacy.actions": "annotation.redaction.actions",
    "annotation.privacy.decision": "annotation.redaction.decision",
    "annotation.privacy.erasing": "annotation.redaction.erasing",
    "annotation.privacy.findings:Kind": "annotation.privacy.findings:DetailType",
    "annotation.privacy.intake:Screen": "annotation.privacy.intake:Intake",
    "annotation.privacy.screening": "annotation.privacy.intake",
    "annotation.privacy.views": "annotation.redaction.views",
    "annotation.queue.overview:Lull": "annotation.queue.overview:WhyIdle",
    "annotation.queue.overview:Work.lull": "annotation.queue.overview:Work.why_idle",
    "annotation.ratings.asking": "annotation.cases.asking",
    "annotation.ratings.views:lull": "annotation.ratings.views:nothing_to_do",
    "annotation.readers.conversations:unrecognised": "annotation.readers.questions:unrecognised",
    "annotation.readers.decoding": "clinquorum.core.files.decoding",
    "annotation.readers.delimited": "clinquorum.core.files.delimited",
    "annotation.readers.grids": "clinquorum.core.files.grids",
    "annotation.readers.json_values": "clinquorum.core.files.json_values",
    "annotation.readers.limits": "clinquorum.core.files.limits",
    "annotation.readers.names": "clinquorum.core.files.names",
    "annotation.readers.other_tools:Form": "annotation.readers.rating_formats.base:Form",
    "annotation.readers.other_tools:forms": "annotation.readers.rating_formats:forms",
    "annotation.readers.ratings:rater_key": "annotation.readers.rater_names:rater_key",
    "annotation.readers.records:Fault": "clinquorum.core.files.reading:Fault",
    "annotation.readers.records:Found": "clinquorum.core.files.reading:Found",
    "annotation.readers.records:Reading": "clinquorum.core.files.reading:Reading",
    "annotation.readers.records:Record": "clinquorum.core.files.reading:Record",
    "annotation.readers.records:Unreadable": "clinquorum.core.files.reading:Unreadable",
    "annotation.readers.records:Unrecognised": "clinquorum.core.files.reading:Unrecognised",
    "annotation.readers.records:Upload": "clinquorum.core.files.reading:Upload",
    "annotation.readers.sources": "clinquorum.core.files.sources",
    "annotation.readers.storable": "clinquorum.core.files.storable",
    "annotation.readers.tables": "clinquorum.core.files.tables",
    "annotation.redaction.actions:contents_of": "annotation.privacy.intake:contents_of",
    "annotation.safety.concern_views": "annotation.ratings.concern_views",
    "annotation.screens.responses:leads_to_onboarding": "annotation.admission.guiding:leads_to_onboarding",
    "annotation.screens.responses:onward": "annotation.screens.responses:after_saving",
    "annotation.screens.rounds": "annotation.review.rounds",
    "annotation.statistics.inputs:Section": "clinquorum.core.reporting.sections:Section",
    "annotation.statistics.wording": "clinquorum.core.reporting.wording",
    "annotation.templatetags.estimates:estimate": "clinquorum.core.reporting.tags:estimate",
    "annotation.wellbeing.active_time": "annotation.ratings.active_time",
    "annotation.wellbeing.caps": "annotation.queue.caps",
    "benchmarks.downloads.archives": "benchmarks.releases.archives",
    "benchmarks.drafts.parents": "benchmarks.freezing.parents",
    "benchmarks.drafts.plan": "benchmarks.freezing.plan",
    "benchmarks.drafts.source": "benchmarks.freezing.source",
    "benchmarks.drafts.studies": "benchmarks.freezing.studies",
    "benchmarks.exports.card": "benchmarks.exports.v1.card",
    "benchmarks.exports.croissant": "benchmarks.exports.v1.croissant",
    "benchmarks.exports.layout": "benchmarks.exports.v1.layout",
    "benchmarks.exports.rows": "benchmarks.exports.v1.rows",
    "benchmarks.exports.tables": "benchmarks.exports.v1.tables",
    "benchmarks.exports.v1.rows:Table": "benchmarks.exports.v1.rows:ByColumn",
    "benchmarks.exports.workbook": "benchmarks.exports.v1.workbook",
    "benchmarks.exports.writing:checksum": "benchmarks.exports.background:checksum",
    "benchmarks.exports.writing:documents": "benchmarks.exports.v1.writing:documents",
    "benchmarks.exports.writing:write_tables": "benchmarks.exports.v1.writing:write_tables",
    "benchmarks.exports.xlsx": "benchmarks.exports.v1.xlsx",
    "benchmarks.labels.datasheet": "benchmarks.freezing.datasheet",
    "benchmarks.labels.scanning:screen": "benchmarks.labels.scanning:scan_writing",
    "benchmarks.labels.screening": "benchmarks.labels.scanning",
    "benchmarks.outside.base:Kind": "benchmarks.outside.base:BenchmarkType",
    "benchmarks.releases.api": "benchmarks.api",
    "clinquorum.celery:forget_consumed_messages": "clinquorum.core.broker:forget_consumed_messages",
    "clinquorum.core.drawing": "clinquorum.core.reporting.drawing",
    "clinquorum.core.files.storable:conversation": "annotation.readers.messages:checked_turns",
    "clinquorum.core.files.tables:Table": "clinquorum.core.files.tables:RecordSet",
    "clinquorum.core.files.tables:read_tables": "annotation.readers.labelled_text:read_tables",
    "clinquorum.core.files.toml:Table": "clinquorum.core.files.toml:TomlTable",
    "clinquorum.core.tables": "clinquorum.core.files.toml",
    "clinquorum.core.views.errors": "clinquorum.core.error_pages",
    "clinquorum.data_folder": "clinquorum.core.data_folder",
    "clinquorum.ops.backups.layout:Table": "clinquorum.ops.backups.layout:SavedRows",
    "clinquorum.core.views.audit_log": "clinquorum.ops.audit_log.views",
    "evaluation.audits.agreement": "evaluation.results.audit.agreement",
    "evaluation.audits.answers": "evaluation.results.audit.answers",
    "evaluation.audits.marks": "evaluation.results.audit.marks",
    "evaluation.audits.queries": "evaluation.results.audit.queries",
    "evaluation.audits.rates": "evaluation.results.audit.rates",
    "evaluation.clinician_checks.studies:forerunner": "evaluation.clinician_checks.studies:earlier_study",
    "evaluation.endpoints.replies:Kind": "evaluation.endpoints.replies:ReplyKind",
    "evaluation.engine.endpoint_sender:Lane": "evaluation.engine.endpoint_sender:EndpointSender",
    "evaluation.engine.lane": "evaluation.engine.endpoint_sender",
    "evaluation.engine.retries:Verdict": "evaluation.engine.retries:NextAction",
    "evaluation.engine.sender:Shift": "evaluation.engine.sender:RunSender",
    "evaluation.engine.sender:work": "evaluation.runs.foreground:send_and_score",
    "evaluation.engine.transport:Wire": "evaluation.engine.transport:Transport",
    "evaluation.engine.wire": "evaluation.engine.transport",
    "evaluation.judges.api": "evaluation.judge_pages.api",
    "evaluation.judges.figures": "evaluation.reports.judge_figures",
    "evaluation.judges.forms": "evaluation.judge_pages.forms",
    "evaluation.judges.listing": "evaluation.reports.verdict_list",
    "evaluation.judges.prompt": "evaluation.protocols.judge_prompt",
    "evaluation.judges.report": "evaluation.results.judge_report",
    "evaluation.judges.urls": "evaluation.judge_pages.urls",
    "evaluation.judges.verdicts": "evaluation.results.verdicts",
    "evaluation.judges.views": "evaluation.judge_pages.views",
    "evaluation.prompts.filling": "evaluation.protocols.filling",
    "evaluation.protocols.label.prompts:answer_format": "evaluation.protocols.forms.asking:answer_format",
    "evaluation.protocols.label.prompts:codebook_text": "evaluation.protocols.forms.asking:codebook_text",
    "evaluation.protocols.stress.base:row": "evaluation.protocols.base:row",
    "evaluation.referrals": "evaluation.clinician_checks",
    "evaluation.reports.loading": "evaluation.results.loading",
    "evaluation.reports.scores": "evaluation.results.scores",
    "evaluation.reports.serializers:page_of": "clinquorum.core.api_paging:page_of",
    "evaluation.runs.concluding": "evaluation.results.concluding",
    "evaluation.runs.policies": "evaluation.engine.policies",
    "evaluation.runs.queries:calls_a_repeat": "evaluation.engine.layout:calls_a_repeat",
    "evaluation.runs.queries:failed_calls": "evaluation.engine.states:failed_calls",
    "evaluation.runs.serializers:Input": "clinquorum.core.api:Input",
    "evaluation.runs.states": "evaluation.engine.states",
    "evaluation.scoring.comparing": "annotation.statistics.results.comparing",
    "evaluation.scoring.measures:FEW_ITEMS": "annotation.statistics.results.measures:FEW_ITEMS",
    "evaluation.scoring.measures:Flags": "annotation.statistics.results.measures:Flags",
    "evaluation.scoring.measures:Measure": "annotation.statistics.results.measures:Measure",
    "evaluation.scoring.measures:NO_ANSWERS": "annotation.statistics.results.measures:NO_ANSWERS",
    "evaluation.scoring.measures:NO_ITEMS": "annotation.statistics.results.measures:NO_ITEMS",
    "evaluation.scoring.measures:cautioned": "annotation.statistics.results.measures:cautioned",
    "evaluation.scoring.measures:estimate_all": "annotation.statistics.results.measures:estimate_all",
    "evaluation.scoring.sampling:Verdict": "evaluation.scoring.sampling:Drawable",
    "evaluation.scoring.wording": "clinquorum.core.reporting.wording",
}
_LOST_A_NAME = {old.partition(":")[0] for old in MOVES if ":" in old}


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        old = name
        while old and old not in MOVES:
            old = old.rpartition(".")[0]
        if old:
            new = MOVES[old] + name.removeprefix(old)
            return ModuleSpec(name, _Alias(), loader_state=new) if find_spec(new) else None
        if name in _LOST_A_NAME and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _Forwarding(name, spec.origin)
            return spec
        return None


class _Alias(Loader):
    def exec_module(self, module: Any) -> None:
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)


class _Forwarding(SourceFileLoader):
    """Loads a module as usual, with a `__getattr__` for the names that have left it."""

    def exec_module(self, module: ModuleType) -> None:
        def moved(name: str) -> Any:
            if new := MOVES.get(f"{self.name}:{name}"):
                return pkgutil.resolve_name(new)
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")

        vars(module)["__getattr__"] = moved
        super().exec_module(module)
        for old, new in MOVES.items():
            owner, _, member = old.removeprefix(f"{self.name}:").partition(".")
            if old.startswith(f"{self.name}:") and member:
                _rename(getattr(module, owner), member, new.rpartition(".")[2])


def _rename(owner: Any, old: str, new: str) -> None:
    setattr(owner, old, property(attrgetter(new)))
    if new in signature(initialise := owner.__init__).parameters:

        @wraps(initialise)
        def with_old_name(*args: Any, **kwargs: Any) -> None:
            initialise(*args, **{new if name == old else name: value for name, value in kwargs.items()})

        owner.__init__ = with_old_name


sys.meta_path.insert(0, _Finder())
