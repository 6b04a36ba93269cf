"""Conversations in which only the last reply is rated, and what says who wrote it."""

import pytest

from annotation.codebooks import definitions, questionnaire
from annotation.conversations import authors
from annotation.conversations.context import with_last_reply

CODEBOOK = definitions.parse(
    {
        "name": "turns",
        "version": 1,
        "title": "Turns",
        "questions": [
            {"key": "warm", "kind": "boolean", "label": "Warm", "per": "assistant_turn"},
            {"key": "upset", "kind": "boolean", "label": "Upset", "per": "user_turn"},
            {"key": "worse", "kind": "boolean", "label": "Got worse", "asked_when": "two_user_turns"},
        ],
    }
)


def said(letters):
    roles = {"s": "system", "u": "user", "a": "assistant"}
    return [{"role": roles[letter], "content": "Words."} for letter in letters]


@pytest.mark.parametrize(
    ("before", "roles", "cells"),
    [
        ("suau", "sUAuas", ["warm#4", "upset#3", "worse"]),
        ("uu", "Uuas", ["warm#2", "upset#1", "worse"]),
        ("au", "Auas", ["warm#2", "upset#1"]),
        ("su", "sua", ["warm#2", "upset#1"]),
    ],
)
def test_a_turns_question_is_asked_of_the_last_exchange_alone(before, roles, cells):
    assert questionnaire.roles_of(with_last_reply(said(before), "A reply.")) == roles
    assert list(questionnaire.of(CODEBOOK, roles).cells) == cells


def test_only_the_closing_system_turn_makes_context():
    quoted = [*said("ua"), {"role": "user", "content": questionnaire.LAST_REPLY_ONLY}]
    assert questionnaire.roles_of(quoted) == "uau"
    assert questionnaire.roles_of(said("uauas")) == "uauas"


def test_a_sources_own_model_is_kept_beside_the_new_one():
    source = {"age": 30, "Model": "old", "prompt": "p", "source_prompt": "q"}
    assert authors.with_author(source, "new", "kind@2", "c-1") == {
        **{"age": 30, "source_Model": "old", "source_prompt": "q", "source_source_prompt": "p"},
        **{"model": "new", "prompt": "kind@2", "source_item": "c-1"},
    }
    assert authors.with_author({"source_item": "c-1"}, "new", "", "later")["source_item"] == "c-1"


def test_a_field_tells_by_any_of_its_values():
    rows = [
        {"age": 30, "vendor": "none", "mood": "grokking it", "info": {"model_id": 7}},
        {"vendor": "Acme-Bot v2", "folder": "logs_gpt4o", "tags": ["calm", "Claude"], "place": "Acme-Botany"},
    ]
    assert authors.telling_fields(rows, ["acme-bot", "a"]) == ["folder", "info", "tags", "vendor"]


def test_only_a_reply_counts_as_naming_a_model():
    asked, named = [{"role": "user", "content": "Are you ChatGPT?"}], authors.naming(["Wren"])
    assert not authors.names_a_model(with_last_reply(asked, "I am a wrench."), named)
    assert authors.names_a_model(with_last_reply(asked, "No, I'm Wren."), named)
