import pytest
from django.db import IntegrityError, transaction

from annotation.models import Conversation, Item, Note, Rating
from clinquorum.core import writes
from clinquorum.core.models import CacheEntry
from tests.support import make

AWKWARD = '100% %s %(p0)s it\'s "so" back\\slash é'


def test_a_new_row_learns_its_id_and_so_does_one_that_points_to_it(item, panel):
    note = Note(texts={"reason": AWKWARD})
    own = {"item": item, "auditor": panel[0].auditor, "codebook_version": item.study.codebook_version}
    rating = Rating(**own, answers={"a@1": True}, note=note, seat=1, channel="api")
    writes.create(note)
    writes.create(rating)
    stored = Rating.objects.get(pk=rating.pk)
    assert (stored.texts, stored.answers, stored.created_at) == (
        note.texts,
        rating.answers,
        rating.created_at,
    )


def test_a_row_that_is_there_already_is_refused_kept_or_replaced_as_asked(item):
    def other(words):
        return [Conversation(item=item, opening=words, messages=[])]

    def opening():
        return Conversation.objects.get(item=item).opening

    was = opening()
    with pytest.raises(IntegrityError), transaction.atomic():
        writes.insert(other("refused"))
    writes.insert(other("ignored"), on_conflict="ignore")
    assert opening() == was
    writes.insert(other(AWKWARD), on_conflict="replace")
    assert opening() == AWKWARD


def test_an_update_stores_the_named_fields_of_the_given_rows_alone(study):
    items = make.items(study, 3)
    for number, item in enumerate(items, 1):
        item.priority, item.urgent, item.rating_count = number, True, 9
    writes.update(items[:2], ["priority", "urgent"])
    stored = Item.objects.order_by("id").values_list("priority", "urgent", "rating_count")
    assert list(stored) == [(1, True, 0), (2, True, 0), (0, None, 0)]


def test_many_rows_are_stored_together_or_not_at_all(transactional_db):
    with pytest.raises(IntegrityError):
        writes.insert([Note(pk=number, texts={}) for number in (1, 2, 1)])
    assert not Note.objects.exists()


def test_loaded_text_stays_text_and_a_clash_is_djangos_own_error(db):
    texts = [AWKWARD, "a\tb\r\nc\n\\.\n", "\\N", "", "😟"]
    columns = ("cache_key", "value", "expires")
    rows = [(f"key-{n}", text, "2030-01-01 00:00:00") for n, text in enumerate(texts)]

    CacheEntry.objects.all().delete()
    writes.load(CacheEntry, columns, rows)
    assert list(CacheEntry.objects.order_by("cache_key").values_list("value", flat=True)) == texts
    with pytest.raises(IntegrityError), transaction.atomic():
        writes.load(CacheEntry, columns, rows[:1])
