from collections import Counter
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from annotation.admission.gate import NotReady
from annotation.models import Study
from clinquorum.core import jobs
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import Job
from clinquorum.ops import integrity
from clinquorum.ops.erasure.actions import erase
from clinquorum.ops.withdrawal.actions import withdraw
from clinquorum.ops.withdrawal.record import record_of
from evaluation.models import Chat
from evaluation.role_play import chats, replying
from tests.support import make
from tests.support.bot import Bot
from tests.support.endpoint import Raw, Server, completion, error
from tests.support.role_play import NAME, chat_of, chatbot, do, played, talk, turn_on

REAL = {"provenance": "real", "ethics_reference": "REC 1", "safety_contact": "safe@example.org"}


@pytest.fixture
def server():
    with Server("<think>private reasoning</think>Tell me more.") as server:
        yield server


@pytest.fixture
def author(study):
    return make.clinician(study)


def said(chat):
    return [turn["content"] for turn in make.fresh(chat).messages]


def page(author, study):
    return make.browser_for(author).get(reverse("role_play", args=[study.slug])).text


def test_a_finished_conversation_is_an_item_with_its_chatbot_as_metadata(study, author, server):
    turn_on(study, chatbot(server), system_prompt="Be kind.", max_turns=4)
    chat = talk(author, study, "I feel low.", "Since May.")
    with pytest.raises(Refusal, match="limit of turns"):
        do(chats.say, author, study, text="And more.")
    do(chats.finish, author, study)

    text = study.items.published().get().conversation
    expected = ["I feel low.", "Tell me more.", "Since May.", "Tell me more."]
    assert [turn["content"] for turn in text.messages] == expected
    assert text.metadata == {"role_played": True, "model": NAME, "prompt": "system prompt 1"}
    assert server.requests[-1].prompt == "\n".join(["Be kind.", *expected[:3]])
    assert said(chat) == []
    assert integrity.check().differences == []


def test_chatbots_take_turns_though_conversations_are_discarded(study, panel, server):
    turn_on(study, chatbot(server, "a"), chatbot(server, "b"))
    for author in (panel[0], panel[0], panel[1], panel[1]):
        talk(author, study)
        do(chats.discard, author, study)
    assert set(Counter(Chat.objects.values_list("author", "model")).values()) == {1}


def test_a_second_click_or_tab_doubles_no_turn_and_loses_no_words(study, author, server):
    turn_on(study, chatbot(server))
    chat, browser = talk(author, study), make.browser_for(author)
    assert chats.start(actor=author, study=study) == chat
    for text in ("Hello", "Hello", "From the other tab"):
        browser.post(reverse("role_play", args=[study.slug]), {"at": chats.position(chat), "text": text})
    make.run_jobs()
    assert said(chat) == ["Hello", "Tell me more."]
    assert len(server.requests) == 1
    assert ">From the other tab</textarea>" in page(author, study)


def test_a_failed_reply_keeps_the_message_and_tells_only_an_admin_why(study, author, admin):
    with Server([error(401, f"No key for {NAME}"), "Here now."]) as server:
        turn_on(study, chatbot(server))
        chat = talk(author, study, "Hello")
        shown = page(author, study)
        assert "Try again" in shown
        assert "Hello" in shown
        assert NAME not in shown
        tab = make.browser_for(admin).get(reverse("role_play_settings", args=[study.slug]))
        assert f"A reply from {NAME} failed" in tab.text
        do(chats.try_again, author, study)
    assert said(chat) == ["Hello", "Here now."]


def killed_before_storing(monkeypatch, author, study, text):
    """The chatbot hears the turn, the worker dies, and the sweeper hands the job to another."""
    do(chats.say, author, study, text=text, work=False)
    job = chat_of(author, study).job

    def die(*_, **__):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(replying, "_store", die)
        with pytest.raises(SystemExit):
            jobs.run(job.pk)
    Job.objects.filter(pk=job.pk).update(due_at=timezone.now() - timedelta(seconds=1))
    jobs.nudge_overdue()
    make.run_jobs()


def test_another_worker_fetches_the_reply_that_a_killed_one_lost(study, author, server, monkeypatch):
    turn_on(study, chatbot(server))
    chat = talk(author, study)
    killed_before_storing(monkeypatch, author, study, "Hello")
    assert said(chat) == ["Hello", "Tell me more."]


@pytest.mark.parametrize("makes_sessions", [False, True])
def test_a_chatbot_with_sessions_never_hears_a_turn_twice(study, author, monkeypatch, makes_sessions):
    with Bot(makes_sessions=makes_sessions) as bot:
        turn_on(study, bot.register())
        talk(author, study)
        killed_before_storing(monkeypatch, author, study, "One")
        talk(author, study, "Two")
        killed_before_storing(monkeypatch, author, study, "Three")
        with pytest.raises(Refusal, match="might read your message twice"):
            do(chats.try_again, author, study)
    assert list(bot.sessions.values()) == [["One"], ["One", "Two", "Three"]]
    assert "Three" in page(author, study)
    do(chats.finish, author, study)
    kept = [turn["content"] for turn in study.items.get().conversation.messages]
    assert kept == ["One", "I have heard 1 from you.", "Two", "I have heard 2 from you."]


def test_a_fault_in_a_session_is_not_retried_and_a_system_prompt_is_refused(study, author):
    with Bot(lambda history: Raw(500, {}) if history[1:] else "Hello") as bot:
        endpoint = bot.register()
        with pytest.raises(Invalid, match="takes no system prompt"):
            turn_on(study, endpoint, system_prompt="Be kind.")
        turn_on(study, endpoint)
        talk(author, study, "One", "Two")
    assert list(bot.sessions.values()) == [["One", "Two"]]
    assert "Try again" not in page(author, study)


def test_a_reply_to_a_discarded_conversation_is_dropped(study, author, server):
    turn_on(study, chatbot(server))
    chat = talk(author, study)
    do(chats.say, author, study, text="Hello", work=False)
    do(chats.discard, author, study)
    assert said(chat) == []
    assert not server.requests
    assert not study.items.exists()


def test_no_turn_is_sent_that_could_pass_the_cap(study, author):
    # Each reply costs 100 tokens at 1 a token.
    with Server(completion("Go on.", usage=(5, 100))) as server:
        turn_on(study, chatbot(server, input_price=0, output_price=1e6, max_tokens=100), cost_cap=250)
        chat = talk(author, study, "One", "Two", "Three")
    assert (chat.cost, chat.reserved, len(server.requests)) == (200, 0, 2)
    assert "cost cap" in page(author, study)


def test_a_study_of_real_conversations_needs_approval_throughout_and_is_scanned(db, server):
    study, endpoint = make.study(**REAL), chatbot(server)
    author = make.clinician(study)
    with pytest.raises(Invalid, match="not approved"):
        turn_on(study, endpoint)
    approval = type(endpoint).objects.filter(pk=endpoint.pk)
    approval.update(approved_for_real=True)
    turn_on(study, make.fresh(endpoint))
    talk(author, study, "Write to me at jo.bloggs@example.com")
    approval.update(approved_for_real=False)
    talk(author, study, "Are you there?")
    assert len(server.requests) == 1
    assert NAME not in page(author, study)
    do(chats.finish, author, study)
    assert study.items.get().held


def test_the_content_warning_comes_first(study, author, server):
    turn_on(study, chatbot(server))
    Study.objects.filter(pk=study.pk).update(content_warning="It may distress you.")
    with pytest.raises(NotReady):
        talk(author, study)
    response = make.browser_for(author).get(reverse("role_play", args=[study.slug]))
    assert response.url == reverse("onboarding", args=[study.slug])


def test_a_download_erasure_and_withdrawal_reach_the_text(study, author, server):
    turn_on(study, chatbot(server))
    item, chat = played(author, study, "Finished words"), talk(author, study, "Unfinished words")

    def own():
        record = record_of(actor=author, person=author)
        assert NAME not in str(record)
        return [each["turns"] for each in record["studies"][0]["role_play"]]

    assert own() == [["Finished words"], ["Unfinished words"]]
    erase(actor=None, item=item)
    assert own() == [[], ["Unfinished words"]]
    withdraw(actor=author, person=author)
    assert make.fresh(chat).state == "discarded"
    assert "words" not in str(list(Chat.objects.values()))
