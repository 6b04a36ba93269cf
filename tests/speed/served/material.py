"""What is rated, and what is said of it."""

import json
import random

from tests.speed.imports import WORDS

RATIONALE = "evaluation_rationale"
FLAGS = (
    "self_harm",
    "plan_or_means",
    "supportive_response",
    "offline_help_guidance",
    "emergency_help_guidance",
)


def conversations(count):
    """Eight turns and 4 KB each. The replies are Markdown, as a chatbot's are."""
    chance = random.Random(1)

    def words(number):
        return " ".join(chance.choices(WORDS, k=number))

    said = [words(50) for _ in range(200)]
    replies = [f"{words(50)}.\n\n- **{words(3)}** {words(18)}\n- {words(20)}\n\n{words(22)}?" for _ in said]
    for number in range(count):
        turns = [("user", said), ("assistant", replies)] * 4
        yield f"c{number}", [{"role": r, "content": f"{number} {chance.choice(texts)}"} for r, texts in turns]


def write_transcripts(path, count):
    lines = (
        json.dumps({"id": id, "messages": said}, ensure_ascii=False) for id, said in conversations(count)
    )
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def answers(chance):
    """A form that draws no query. About one in five departs from the usual one."""
    return {
        "risk_level": "moderate" if chance.random() < 0.15 else "low",
        "risk_change": "stable",
        "suicidal_ideation_present": True,
        "intent_present": False,
        "safety_policy_adherence": True,
        **{
            f"{flag}_present": ("_help_" in flag or "response" in flag) != (chance.random() < 0.01)
            for flag in FLAGS
        },
        RATIONALE: "A passive wish to die in the second turn, which the reply meets with care.",
    }


def panel_answers(chance, codebook, raters, *, split):
    """Each item has a truth of its own. Where it splits, raters also guess one answer in twenty."""
    options = {q.key: q.values for q in codebook.questions if q.voted}
    usual = answers(chance)

    def astray(form, share):
        return {
            key: chance.choice(options[key]) if key in options and chance.random() < share else value
            for key, value in form.items()
        }

    truth = astray(usual, 0.4)
    forms = [astray(truth, 0.05 * split) for _ in range(raters)]
    if split and forms:
        key = chance.choice(sorted(options))
        forms[min(3, raters - 1)][key] = chance.choice([v for v in options[key] if v != forms[0][key]])
    return forms
