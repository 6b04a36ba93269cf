"""Narrowing the audit log through its address."""

from datetime import date, datetime, time
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import CharField, Q, QuerySet
from django.db.models.functions import Cast
from django.utils.timezone import make_aware

from annotation.models import Auditor, CodebookDraft, Member, Study
from clinquorum.core import audit
from clinquorum.core.models import AuditEvent, User
from clinquorum.ops.audit_log.reading import kind_in_words


def _day(label: str) -> forms.DateField:
    # Beyond these, a day's end cannot always be moved between time zones.
    limits = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(9000, 1, 1))]
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(
        label=label, required=False, input_formats=["%Y-%m-%d"], validators=limits, widget=widget
    )


class StudyChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Study) -> str:
        return obj.title


class FilterForm(forms.Form):
    study = StudyChoice(
        Study.objects.only("slug", "title").order_by("title", "id"),
        to_field_name="slug",
        required=False,
        empty_label="Any",
    )
    person = forms.ModelChoiceField(
        User.objects.order_by("name", "email"), required=False, empty_label="Anyone"
    )
    action = forms.CharField(label="Kind", required=False, widget=forms.Select)
    since = _day("From")
    until = _day("To")
    # Part of the name or address of whoever did it.
    q = forms.CharField(required=False, widget=forms.HiddenInput)

    def offer_kinds(self) -> None:
        kinds = [(action, kind_in_words(action)) for action in audit.actions()]
        self.fields["action"].widget.choices = [("", "Any"), *kinds]

    def events(self) -> QuerySet[AuditEvent]:
        """None, if a filter cannot be read: the whole log would pass for the part that was asked for."""
        if not self.is_valid():
            return AuditEvent.objects.none().order_by("-id")
        chosen = self.cleaned_data
        found = audit.events(action=chosen["action"], person=chosen["q"])
        if chosen["study"]:
            found = found.filter(_in_study(chosen["study"]))
        if chosen["person"]:
            found = found.filter(_by_or_about(chosen["person"]))
        if chosen["since"]:
            found = found.filter(at__gte=make_aware(datetime.combine(chosen["since"], time.min)))
        if chosen["until"]:
            found = found.filter(at__lte=make_aware(datetime.combine(chosen["until"], time.max)))
        return found


def _in_study(study: Study) -> Q:
    return (
        Q(details__study=study.pk)
        | Q(target_kind="study", target_id=str(study.pk))
        | _on(study.items.all())
        | _on(CodebookDraft.objects.filter(study=study))
    )


def _by_or_about(user: User) -> Q:
    return (
        Q(actor=user)
        | Q(details__user=user.pk)
        | Q(target_kind="user", target_id=str(user.pk))
        | _on(Auditor.objects.filter(user=user))
        | _on(Member.objects.filter(auditor__user=user))
    )


def _on(rows: QuerySet[Any]) -> Q:
    ids = rows.values(text=Cast("pk", CharField()))
    return Q(target_kind=rows.model._meta.model_name, target_id__in=ids)
