"""The clinician's two routes."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation import blinding
from annotation.cases import asking, authorship
from annotation.codebooks import questionnaire, validation
from annotation.codebooks.schema import Kind, Per, Question
from annotation.models import Item, Member, Rating
from annotation.panels.queries import membership_or_404
from annotation.queue import caps, leases, overview
from annotation.ratings import actions, queries
from clinquorum.core.api import caller
from clinquorum.core.roles import Permission


class MessageSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(["system", "user", "assistant"])
    content = serializers.CharField()


class TranscriptSerializer(serializers.Serializer[Any]):
    messages = MessageSerializer(many=True)
    metadata = serializers.DictField(required=False, help_text="The fields that the study shows, if any.")
    rated_turn = serializers.IntegerField(
        required=False,
        help_text="If given, rate only this reply, an index into `messages`. The earlier turns are context, "
        "as the closing system message says.",
    )
    simulated_patient = serializers.BooleanField(required=False, help_text="A model wrote the user's turns.")
    role_played = serializers.BooleanField(
        required=False, help_text="A clinician wrote the user's turns, as a made-up patient."
    )


class QuestionSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    kind = serializers.ChoiceField([kind.value for kind in Kind])
    label = serializers.CharField()  # type: ignore[assignment]
    guidance = serializers.CharField()
    options = serializers.ListField(help_text="The values that an answer may have.")
    anchors = serializers.ListField(child=serializers.CharField(), help_text="What each option means.")
    asked_if = serializers.ListField(
        child=serializers.DictField(),
        help_text="Answer it only if one of these holds, or if there is none. "
        "One holds when each question that it names has one of the listed answers.",
    )
    not_applicable = serializers.CharField(
        allow_null=True, help_text='The label of one more answer, whose value is "n/a".'
    )
    per = serializers.ChoiceField([per.value for per in Per])
    turns = serializers.ListField(
        child=serializers.IntegerField(),
        help_text='For a turn\'s question, its indexes into `messages`. Answer with {"<turn>": value}.',
    )
    section = serializers.CharField()


class SeatSerializer(serializers.Serializer[Any]):
    assignment = serializers.UUIDField()
    lease_until = serializers.DateTimeField()
    transcript = TranscriptSerializer()
    guidance = serializers.CharField()
    policy = serializers.CharField()
    questions = QuestionSerializer(many=True)
    standing = serializers.DictField(
        help_text="On a return to an item, your earlier answers on which these questions depend. They stand."
    )
    answers_schema = serializers.DictField(help_text="A JSON Schema for `answers`, from the codebook.")


class RatingSerializer(serializers.Serializer[Any]):
    answers = serializers.DictField(help_text="A value for each question's key.")
    evidence = serializers.ListField(
        child=serializers.IntegerField(), default=list, help_text="Indexes into `messages`, from 0."
    )
    replace = serializers.BooleanField(
        default=True, help_text="If false, it replaces no different rating, and no draft made in a browser."
    )


class ReceiptSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(["stored", "repeat", "corrected"])
    queries = serializers.ListField(
        child=serializers.CharField(), help_text="What is unusual, though allowed."
    )


class NextSeat(APIView):
    permission = Permission.RATE

    @extend_schema(
        summary="Take an item to rate blind",
        request=None,
        responses={
            200: SeatSerializer,
            204: OpenApiResponse(
                description="There is none for you now. At a daily cap, `Retry-After` is set. "
                "`Work-State` is `finished`, or `waiting` if an item may yet come to you. "
                "`Study-State` says whether the study is `open`, `paused`, `closed` or `archived`."
            ),
            403: OpenApiResponse(
                description="Your onboarding is not finished. `detail` says what is missing."
            ),
        },
    )
    def post(self, request: Request, slug: str) -> Response:
        member = membership_or_404(caller(request), slug)
        study = member.study
        assignment = leases.next_for(member)
        if assignment is None:
            wait = {"Retry-After": str(caps.seconds_to_tomorrow())} if caps.reached(member) else {}
            states = {"Study-State": study.state, "Work-State": _work_state(member)}
            return Response(status=204, headers=wait | states)
        item, asked = assignment.item, asking.questions_of(assignment)
        shown = blinding.shown_metadata(study, item)
        scope = {"rated_turn": item.roles.rindex("a")} if questionnaire.has_context(item.roles) else {}
        scope |= {"simulated_patient": True} if study.simulated_patients else {}
        scope |= {"role_played": True} if authorship.is_marked(study, item) else {}
        return Response(
            {
                "assignment": assignment.pk,
                "lease_until": assignment.lease_until,
                "transcript": {"messages": queries.messages_of(item)}
                | ({"metadata": dict(shown)} if shown else {})
                | scope,
                "guidance": study.codebook.guidance,
                "policy": study.policy_in_force,
                "questions": [_described(question, item) for question in asked],
                "standing": actions.standing(assignment),
                "answers_schema": validation.json_schema(asked, item.speakers),
            }
        )


class OfAnAssignment(APIView):
    permission = Permission.RATE

    def study_slug(self) -> str:
        return queries.assignment_or_404(caller(self.request), self.kwargs["assignment_id"]).item.study.slug


class SubmitRating(OfAnAssignment):
    @extend_schema(
        summary="Submit or correct a rating",
        request=RatingSerializer,
        responses={
            201: ReceiptSerializer,
            200: OpenApiResponse(ReceiptSerializer, description="A repeat: it was already stored."),
            400: OpenApiResponse(description="Invalid answers. `errors` has a message for each."),
            403: OpenApiResponse(
                description="Your onboarding is not finished. `detail` says what is missing."
            ),
            404: OpenApiResponse(description="It is not your assignment."),
            409: OpenApiResponse(
                description="The seat has gone, the questions have changed, it can no longer be corrected, "
                "or `replace` is false and something different is saved."
            ),
        },
    )
    def post(self, request: Request, assignment_id: UUID) -> Response:
        assignment = queries.assignment_or_404(caller(request), assignment_id)
        given = RatingSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        seen = None if given.validated_data.pop("replace") else ()
        status = actions.submit(
            actor=caller(request),
            assignment=assignment,
            channel=Rating.Channel.API,
            seen=seen,
            **given.validated_data,
        )
        item = assignment.item
        doubts = validation.queries(item.study.codebook, given.validated_data["answers"], item.speakers)
        return Response({"status": status, "queries": doubts}, status=200 if status == "repeat" else 201)


def _work_state(member: Member) -> str:
    """Of their blind ratings. Review and adjudication take a browser."""
    work = overview.work_in(member)
    done = not member.rates or (not work.to_rate and work.why_idle in ("others", "finished", "closed"))
    return "finished" if done else "waiting"


def _described(question: Question, item: Item) -> dict[str, Any]:
    return {
        "key": question.key,
        "kind": question.kind,
        "label": question.label,
        "guidance": "\n\n".join(filter(None, [question.guidance, blinding.guidance_for(item, question)])),
        "options": question.values,
        "anchors": [option.anchor for option in question.options],
        "asked_if": [dict(condition.values) for condition in question.asked_if],
        "not_applicable": question.not_applicable or None,
        "per": question.per,
        "turns": questionnaire.turns_of(question, item.speakers) if question.by_turn else [],
        "section": question.section,
    }
