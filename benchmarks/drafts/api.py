"""Drafts, and freezing a release, for programs."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Study
from annotation.studies.queries import study_named
from benchmarks.content.header import Credits
from benchmarks.content.items import Split
from benchmarks.content.versions import check_name
from benchmarks.curation import facets
from benchmarks.curation.candidates import Candidate
from benchmarks.curation.selection import TEXT
from benchmarks.drafts import actions, item_views, serializers
from benchmarks.drafts.views import opened
from benchmarks.freezing import storing
from benchmarks.freezing.labelled import ChoiceNeeded, Flagged, facts_of
from benchmarks.freezing.plan import Curation, Plan
from benchmarks.models import Draft
from benchmarks.releases import access, queries
from clinquorum.core import shown
from clinquorum.core.access import require
from clinquorum.core.api import allow_only, at_fault, caller
from clinquorum.core.api_paging import PAGE, StrictView, accepted, page_of
from clinquorum.core.consistency import one_moment
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import User
from clinquorum.core.roles import Permission


class Freezing:
    # The POST of `releases/`, whose list is open to researchers and staff.

    @extend_schema(
        summary="Freeze a study as a release. For admins",
        description="It takes the options of `freeze_release`, and makes a draft. `Location` is that draft, "
        "whose `freeze` says how it went. The release is there once it is frozen.",
        request=serializers.NewReleaseSerializer,
        responses={202: serializers.DraftSerializer},
    )
    def post(self, request: Request) -> Response:
        require(actor := caller(request), Permission.CURATE_RELEASES)
        allow_only(request, ())
        given = serializers.NewReleaseSerializer.read(request.data)
        storing.check_unused(given["name"], given["version"])
        draft = actions.create_draft(actor=actor, studies=_studies("study", given["study"].split(",")))
        recipe = {name: given[name] for name in ("splits", "private", "seed") if name in given}
        try:
            if keys := given.get("group_by"):
                _check_known("group_by", keys, _metadata_keys(Curation(actor, Plan.of(draft))))
            actions.change_recipe(actor=actor, draft=draft, group_keys=given.get("group_by"), **recipe)
            return _freeze(actor, draft, given)
        except Refusal:
            actions.delete_draft(actor=actor, draft=draft)
            raise


class Curating(StrictView):
    permission = Permission.CURATE_RELEASES

    @property
    def draft(self) -> Draft:
        return get_object_or_404(Draft, pk=self.kwargs["draft_id"])


class Drafts(Curating):
    parameters = [PAGE]

    @extend_schema(
        operation_id="drafts_list",
        summary="List the drafts of releases, the newest first",
        parameters=parameters,
        responses=page_of(serializers.DraftSerializer),
    )
    def get(self, request: Request) -> Response:
        found = Draft.objects.select_related("job", "parent").prefetch_related("studies").order_by("-id")
        return self.paged(found, lambda page: serializers.DraftSerializer(page, many=True).data)

    @extend_schema(
        summary="Start a draft, from studies or as a subset of a release",
        request=serializers.NewDraftSerializer,
        responses={201: serializers.DraftSerializer},
    )
    def post(self, request: Request) -> Response:
        given = serializers.NewDraftSerializer.read(request.data)
        if len(given) != 1:
            raise Invalid({"studies": "Give either “studies” or “parent”."})
        parent = queries.release_or_404(given["parent"]) if "parent" in given else None
        studies = _studies("studies", given.get("studies", ()))
        draft = actions.create_draft(actor=caller(request), studies=studies, parent=parent)
        return Response(serializers.DraftSerializer(draft).data, status=201)


class OneDraft(Curating):
    @extend_schema(
        summary="Read a draft, and what it holds today", responses=serializers.WholeDraftSerializer
    )
    def get(self, request: Request, draft_id: int) -> Response:
        draft = self.draft
        # Whoever follows a freeze asks often, and all that they could be told is settled.
        today = {} if draft.freezing else _today(opened(request, draft_id)[1])  # type: ignore[arg-type]
        return Response({**serializers.DraftSerializer(draft).data, **today})

    @extend_schema(
        summary="Change what is given of a draft's recipe",
        request=serializers.RecipeSerializer,
        responses=serializers.WholeDraftSerializer,
    )
    def patch(self, request: Request, draft_id: int) -> Response:
        actor, draft, given = caller(request), self.draft, serializers.RecipeSerializer.read(request.data)
        _check_recipe(Curation(actor, Plan.of(draft)), given)
        actions.change_recipe(actor=actor, draft=draft, **given)
        return self.get(request, draft_id)

    @extend_schema(summary="Delete a draft. Its releases stand", responses={204: None})
    def delete(self, request: Request, draft_id: int) -> Response:
        actions.delete_draft(actor=caller(request), draft=self.draft)
        return Response(status=204)


class DraftItems(Curating):
    parameters = [
        PAGE,
        OpenApiParameter("q", str, description="Part of an id, or words in the conversation."),
        OpenApiParameter("show", str, enum=list(item_views.SHOWN)),
    ]

    @extend_schema(
        summary="List the items that a draft chooses from",
        parameters=parameters,
        responses=page_of(serializers.DraftItemSerializer),
    )
    def get(self, request: Request, draft_id: int) -> Response:
        _, curation = opened(request, draft_id)  # type: ignore[arg-type]
        selection, rows = curation.selection, curation.source.study_items()

        def read(page: list[Candidate]) -> list[dict[str, Any]]:
            access.record_reading(caller(request), [rows[each.key] for each in page])
            return [
                {name: getattr(each, name) for name in ("key", "id", "study", "labels", "outcomes")}
                | {"left_out": (why := selection.left_out.get(each.key))}
                | {"split": None if why else selection.split_of(each)}
                for each in page
            ]

        return self.paged(item_views.found(curation, self.parameter("show"), self.parameter("q")), read)

    @extend_schema(
        summary="Include, exclude or move items by hand",
        request=serializers.ChoicesSerializer,
        responses={204: None},
    )
    def post(self, request: Request, draft_id: int) -> Response:
        given = serializers.ChoicesSerializer.read(request.data)
        chosen: dict[str, Any] = {"actor": caller(request), "draft": self.draft, "keys": given["keys"]}
        if ("verdict" in given) == ("split" in given):
            raise Invalid({"verdict": "Give either “verdict” or “split”."})
        if "verdict" in given:
            actions.choose(**chosen, verdict=given["verdict"] or "", reason=given["reason"])
        else:
            actions.move(**chosen, side=given["split"] and Split(given["split"]))
        return Response(status=204)


class Freeze(Curating):
    @extend_schema(
        summary="Freeze a draft as a release",
        description="What is not given is as in the draft, whose `freeze` then says how it went.",
        request=serializers.DraftFreezeSerializer,
        responses={202: serializers.DraftSerializer},
    )
    def post(self, request: Request, draft_id: int) -> Response:
        return _freeze(caller(request), self.draft, serializers.DraftFreezeSerializer.read(request.data))


def _freeze(actor: User, draft: Draft, given: dict[str, Any]) -> Response:
    name, stamp = given.get("name", draft.name), ""
    if "shown" in given:
        with one_moment():
            curation = Curation(actor, Plan.of(draft))
            shown.require(shown.stamp(given["shown"]), _shown(curation))
            # Another name follows other earlier versions, and that is no change to the draft.
            if name != draft.name:
                curation = Curation(actor, replace(curation.plan, name=name))
            stamp = shown.stamp(facts_of(curation))
    try:
        actions.start_freeze(
            actor=actor,
            draft=draft,
            name=name,
            version=given["version"],
            credits=Credits(**draft.credits | serializers.FreezeSerializer.among(given)),
            with_metadata=not given.get("no_metadata", not draft.with_metadata),
            stamp=stamp,
            drop_flagged=given["drop_flagged_rationales"],
        )
    except ChoiceNeeded as refusal:
        raise Refusal(f"{refusal} Set “splits” to “keep” or “drop”.") from None
    except Flagged as refusal:
        raise Refusal(f"{refusal} Read them in a draft's pages, or set “drop_flagged_rationales”.") from None
    return accepted(serializers.DraftSerializer(draft).data, at=reverse("api_draft", args=[draft.pk]))


def _studies(field: str, slugs: Sequence[str]) -> list[Study]:
    with at_fault(field):
        return [study_named(slug) for slug in dict.fromkeys(map(str.strip, slugs))]


def _facets(curation: Curation) -> dict[str, str]:
    groups = facets.grouped(curation.source.codebook, list(curation.visible.values()))
    return {facet: name for group in groups.values() for facet, name in group.items()}


def _check_recipe(curation: Curation, given: dict[str, Any]) -> None:
    """A misspelt name would filter, sample or group by nothing, in silence."""
    if curation.plan.parent and (fixed := given.keys() & {"private", "group_keys"}):
        raise Invalid(dict.fromkeys(fixed, "In a subset, each item stays on its side."))
    if "name" in given:
        with at_fault("name"):
            check_name(given["name"])
    if any(rule["facet"] == TEXT and "" in rule["values"] for rule in given.get("filters", ())):
        raise Invalid({"filters": "Give the words to look for."})
    known, values = _facets(curation), facets.of_codebook(curation.source.codebook)
    _check_known("strata", given.get("strata", ()), known)
    _check_known("group_keys", given.get("group_keys") or (), _metadata_keys(curation))
    for rule in given.get("filters", ()):
        _check_known("filters", [rule["facet"]], [*known, TEXT])
        _check_known("filters", rule["values"], values.get(rule["facet"]) or rule["values"])


def _metadata_keys(curation: Curation) -> set[str]:
    return {key for candidate in curation.visible.values() for key in candidate.metadata}


def _check_known(field: str, names: Sequence[str], offered: Collection[str]) -> None:
    if unknown := [name for name in names if name not in offered]:
        advice = f"Use: {', '.join(sorted(offered))}." if offered else "These items offer none."
        raise Invalid({field: f"“{unknown[0]}” is not known. {advice}"})


def _today(curation: Curation) -> dict[str, Any]:
    selection = curation.selection
    return {
        "items": len(selection.items),
        "private": len(selection.private),
        "unsettled": selection.pending,
        "flow": [asdict(step) for step in selection.flow],
        "cautions": [caution.message for caution in curation.cautions() + curation.rater_cautions()],
        "facets": _facets(curation),
        "shown": _shown(curation),
    }


def _shown(curation: Curation) -> dict[str, str]:
    return {"Name": curation.plan.name} | {label: str(fact) for label, fact in facts_of(curation).items()}
