import sqlite3
from contextlib import closing

from django.db import connection

from annotation.items import listing
from annotation.models import Hold
from annotation.redaction import actions as redaction
from annotation.safety import holds
from annotation.search import index, words
from clinquorum.ops import integrity, remains
from clinquorum.ops.erasure import actions as erasure
from tests.support import make

TEXTS = {
    "english": "I can’t sleep, and NOT even the <b>pills</b> help. Suicidal since 2019-04.",
    "french": "Ma sœur est déprimée. Straße",
    "japanese": "最近、自殺について考えています。ｶｳﾝｾﾘﾝｸﾞを受けたい",
    "chinese": "我想自己杀死时间，吃了Prozac以后睡不着",
    "korean": "자살을 생각해요",
    "hindi": "मुझे नींद नहीं आती",
    "long": "の一 " * 17_000 + "のち finally " + "x" * 3000,
}
FINDS = {
    "PILLS suicid": "english",
    "pills déprimée": "",
    "can't": "english",
    '"even the"': "english",
    '"the even"': "",
    '"suicid"': "",
    "ills": "",
    '"hello i"': "",
    "2019-04": "english",
    "deprimee STRASSE": "french",
    "自殺": "japanese",
    "殺自": "",
    "カウンセリング": "japanese",
    "自杀": "",
    "自": "japanese chinese",
    "prozac 睡不着": "chinese",
    "자살": "korean",
    "नींद": "hindi",
    "のち finally": "long",
    "x" * 200: "long",
    # What either database would read as an operator is a word, or nothing.
    "NOT pills": "english",
    "pills OR straße": "",
    "pills* & (help:* | ' \\ ^": "english",
    'pills" %': "english",
    "%": "",
    "😔": "",
}


def add(study, text):
    messages = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": text}]
    return make.items(study, 1, messages=messages)[0]


def found(study, search="", viewer=None, **more):
    return list(listing.find(viewer, study, search=search, **more).order_by("id"))


def stored_words():
    with connection.cursor() as cursor:
        cursor.execute("SELECT words FROM annotation_search")
        return "".join(text for (text,) in cursor.fetchall())


def test_what_a_search_finds(admin, study):
    names = {add(study, text): name for name, text in TEXTS.items()}
    add(make.study(), "pills")
    index.catch_up(seconds=60)
    assert {query: " ".join(names[item] for item in found(study, query)) for query in FINDS} == FINDS
    english = next(iter(names))
    assert english in found(study, english.external_id.upper())

    browser, url = make.browser_for(admin), f"/studies/{study.slug}/items/"
    assert (
        '&lt;b&gt;<mark class="passage">pills</mark>&lt;/b&gt; help' in browser.get(url, {"q": "pill"}).text
    )
    assert '最近、<mark class="passage">自殺</mark>について' in browser.get(url, {"q": "自殺"}).text
    assert browser.get(url, {"q": "pills\0"}).status_code < 500


def test_a_snippet_is_cut_around_the_match():
    messages = [{"role": "user", "content": "a " * 100 + "Straße – again" + " b" * 100}]
    snippet = words.snippet(messages, words.terms('"strasse again"'))
    assert snippet == ("user", "…" + "a " * 25, "Straße – again", " b" * 55 + "…")


def test_blinding_holds_redaction_and_the_filters(study, panel):
    finished, unfinished, held, erased = (add(study, f"Ask Zebedee {n}") for n in range(4))
    make.rate_levels(panel, finished, "low low low low")
    curator = make.clinician(study, make.PSYCHIATRIST, "admin")
    assert (len(found(study, "zebedee")), found(study, "zebedee", curator)) == (4, [finished])

    holds.place(actor=None, item=held, cause=Hold.Cause.FLAG)
    erasure.erase(actor=None, item=erased)
    assert stored_words().count("zebedee") == 3
    assert found(study, "zebedee") == [finished, unfinished]
    assert (found(study, state="held"), found(study, state="erased")) == ([held], [erased])
    assert found(study, viewer=curator, state="held") == []

    redaction.redact(actor=None, item=held, phrases=["Zebedee"])
    assert stored_words().count("zebedee") == 2
    assert (len(found(study, "zebedee")), len(found(study, "ask"))) == (2, 3)


def test_a_search_says_what_it_could_not_read_yet(admin, study, monkeypatch):
    make.items(study, 3)
    monkeypatch.setattr(index, "CHUNK", 1)
    monkeypatch.setattr(index, "SEARCH_SECONDS", 0)
    page = make.browser_for(admin).get(f"/studies/{study.slug}/items/?q=opening")
    assert (len(page.context["rows"]), "2 conversations are still being prepared" in page.text) == (1, True)


def test_a_damaged_index_is_noticed_and_made_again(transactional_db, study):
    item = add(study, "Zebedee")
    index.catch_up()
    with connection.cursor() as cursor:
        cursor.execute("UPDATE annotation_search SET rowid = rowid + 1000")
    assert len(integrity.check().differences) == 2
    integrity.repair()
    assert (integrity.check().differences, found(study, "zebedee")) == ([], [item])


def test_an_erasure_leaves_no_word_in_the_files(transactional_db, study):
    # FTS5 stores only where a word differs from the one before, so this one shares no start with another.
    item, other = add(study, "Zqxjkvwerty"), add(study, "Kept")
    index.catch_up()
    erasure.erase(actor=None, item=item)
    assert (found(study, "zqxjkvwerty"), stored_words().split()) == ([], ["hello", "kept"])
    if connection.vendor == "sqlite":

        def in_file():
            with closing(sqlite3.connect(":memory:")) as copy:
                connection.connection.backup(copy)
                return b"qxjkvwerty" in copy.serialize()

        assert in_file()
        remains.scrub()
        assert not in_file()
    assert found(study, "kept") == [other]
