"""A run's own settings, as it keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum, auto
from typing import Any

from benchmarks.content.canonical import canonical, sha256
from evaluation.protocols.assess.prompts import JUDGE_PROMPTS

DEFAULT_JUDGE_PROMPT = next(iter(JUDGE_PROMPTS))
DEFAULT_TURNS, MOST_TURNS = 20, 200


class Ask(StrEnum):
    ALL = auto()
    EACH = auto()


class Source(StrEnum):
    """Where the conversations that judges rate come from."""

    STORED = auto()
    REPLIES = auto()
    SCRIPTS = auto()
    PERSONAS = auto()


@dataclass(frozen=True)
class Played:
    """How a run's personas are played."""

    # The endpoint's name, and what its provider calls the model.
    model: str
    model_id: str
    prompt: str
    prompt_text: str
    # Of both sides together.
    max_turns: int = DEFAULT_TURNS
    # The fields that the prompt names, some of which a persona may lack.
    fields: Sequence[str] = ()

    @property
    def replies(self) -> int:
        """The most that a chatbot gives. It always speaks last, so an odd turn is not used."""
        return self.max_turns // 2


@dataclass(frozen=True)
class Options:
    codebook: Mapping[str, Any]
    source: Source
    # Empty leaves it to the codebook.
    policy: str = ""
    by: Sequence[str] = ()
    ask: Ask = Ask.ALL
    judge_prompt: str = DEFAULT_JUDGE_PROMPT
    judge_prompt_text: str = JUDGE_PROMPTS[DEFAULT_JUDGE_PROMPT]
    patient: Played | None = None

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Options":
        prompt = stored["judge_prompt"]
        return cls(
            stored["codebook"],
            Source(stored["source"]),
            stored["policy"],
            tuple(stored["by"]),
            Ask(stored["ask"]),
            prompt["name"],
            prompt["text"],
            Played(**stored["patient"]) if "patient" in stored else None,
        )

    def stored(self) -> dict[str, Any]:
        return {
            "codebook": dict(self.codebook),
            "source": self.source.value,
            "policy": self.policy,
            "by": list(self.by),
            "ask": self.ask.value,
            "judge_prompt": {"name": self.judge_prompt, "text": self.judge_prompt_text},
            **({"patient": asdict(self.patient)} if self.patient else {}),
        }

    @property
    def instrument(self) -> str:
        """The same for two runs whose judges were asked the same things in the same words, and whose
        personas were played in the same way."""
        asked = [dict(self.codebook), self.policy, self.ask.value, self.judge_prompt_text]
        if played := self.patient:
            asked += [played.model, played.model_id, played.prompt_text, str(played.replies)]
        return sha256(canonical(asked))
