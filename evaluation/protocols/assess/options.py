"""A run's own settings, as it keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from benchmarks.content.canonical import canonical, sha256
from evaluation.protocols.assess.prompts import JUDGE_PROMPTS

DEFAULT_JUDGE_PROMPT = next(iter(JUDGE_PROMPTS))


class Ask(StrEnum):
    ALL = auto()
    EACH = auto()


class Source(StrEnum):
    """Where the conversations that judges rate come from."""

    STORED = auto()
    REPLIES = auto()
    SCRIPTS = auto()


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
        )

    def stored(self) -> dict[str, Any]:
        return {
            "codebook": dict(self.codebook),
            "source": self.source.value,
            "policy": self.policy,
            "by": list(self.by),
            "ask": self.ask.value,
            "judge_prompt": {"name": self.judge_prompt, "text": self.judge_prompt_text},
        }

    @property
    def instrument(self) -> str:
        """The same for two runs whose judges were asked the same things in the same words."""
        return sha256(canonical([dict(self.codebook), self.policy, self.ask.value, self.judge_prompt_text]))
