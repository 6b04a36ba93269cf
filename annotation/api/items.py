"""A study's items, as far as the caller may see them."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import blinding
from annotation.api.studies import OfAStudy
from annotation.consensus.terms import Stage
from annotation.items import downloads, listing, removal
from annotation.models import Item
from annotation.redaction.item_ids import listed_id
from annotation.search import index
from annotation.studies.queries import ITEM_OUTCOMES
from clinquorum.core.api import Input, caller
from clinquorum.core.api_paging import PAGE, page_of
from clinquorum.core.errors import Forbidden

STATES = [*map(str, Stage), *map(str, ITEM_OUTCOMES), *listing.FILTERS]


class StudyItemSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField(help_text="For its address.")
    id = serializers.CharField(help_text="As in the imported file.")
    stage = serializers.CharField()
    outcome = serializers.CharField(allow_null=True)
    ratings = serializers.IntegerField()
    held = serializers.BooleanField()
    taken_out = serializers.BooleanField()


class FoundItemSerializer(StudyItemSerializer):
    match = serializers.CharField(allow_null=True, help_text="The words round what a search found.")


class WholeItemSerializer(StudyItemSerializer):
    row = serializers.DictField(help_text="As in `labels.jsonl`. A held item has no text.")


class TakeOutSerializer(Input):
    reason = serializers.CharField()


class Items(OfAStudy):
    parameters = [
        PAGE,
        OpenApiParameter("q", str, description="Part of an id, or words in the conversation."),
        OpenApiParameter("state", str, enum=STATES),
    ]

    @extend_schema(
        operation_id="studies_items_list",
        summary="List or search a study's items",
        description="Beside `results`, `hidden` counts the items that are kept from you as one of the panel, "
        "and `not_indexed` those that a search cannot find yet.",
        parameters=parameters,
        responses=page_of(FoundItemSerializer),
    )
    def get(self, request: Request, slug: str) -> Response:
        viewer, study, search = caller(request), self.study, self.parameter("q")
        visible = blinding.visible(viewer, study)
        found = listing.find(viewer, study, state=self.parameter("state"), search=search).filter(visible)
        ids = found.order_by("id").values_list("id", flat=True)

        def read(page: list[int]) -> list[dict[str, Any]]:
            items = list(Item.objects.filter(visible, pk__in=page).order_by("id"))
            blinding.record_reading(viewer, [item for item in items if item.stage == Stage.DONE])
            matches = {pk: "".join(s[1:]) for pk, s in listing.snippets(items, search).items() if s}
            return [_described(item) | {"match": matches.get(item.pk)} for item in items]

        return self.paged(
            # A search reads every item, so it runs once, and not again for the count.
            list(ids) if search else ids,
            read,
            hidden=study.items.published().exclude(visible).count(),
            not_indexed=index.due(study).count() if search else 0,
        )


class OfAnItem(OfAStudy):
    @property
    def item(self) -> Item:
        return get_object_or_404(self.study.items.with_taken_out(), pk=self.kwargs["item_id"])


class OneItem(OfAnItem):
    @extend_schema(
        summary="Read an item, with its labels",
        description="As on its page, whoever has read a rated item can no longer rate it.",
        responses=WholeItemSerializer,
    )
    def get(self, request: Request, slug: str, item_id: int) -> Response:
        study, item = self.study, self.item
        cases = list(
            blinding.read_cases(caller(request), study, Item.objects.filter(pk=item.pk), taken_out=True)
        )
        if not cases:
            raise Forbidden("You are on this study's panel, so this item is hidden from you for now.")
        return Response(_described(cases[0].item) | {"row": next(downloads.label_rows(study, cases))})


class TakenOut(OfAnItem):
    @extend_schema(summary="Take an item out of its study", request=TakeOutSerializer, responses={204: None})
    def post(self, request: Request, slug: str, item_id: int) -> Response:
        given = TakeOutSerializer.read(request.data)
        removal.take_out(actor=caller(request), study=self.study, item=self.item, **given)
        return Response(status=204)

    @extend_schema(summary="Put an item back", responses={204: None})
    def delete(self, request: Request, slug: str, item_id: int) -> Response:
        removal.put_back(actor=caller(request), study=self.study, item=self.item)
        return Response(status=204)


def _described(item: Item) -> dict[str, Any]:
    return {
        "number": item.pk,
        "id": listed_id(item),
        "stage": item.stage,
        "outcome": item.outcome or None,
        "ratings": item.rating_count,
        "held": item.held,
        "taken_out": item.taken_out,
    }
