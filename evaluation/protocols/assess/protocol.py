"""`assess`: judges fill in any codebook, and each of its questions and scores becomes a figure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from annotation.codebooks import definitions, questionnaire
from annotation.codebooks.questionnaire import Questionnaire, roles_of
from annotation.codebooks.schema import Codebook
from annotation.conversations.context import with_last_reply
from annotation.readers.records import Message
from benchmarks.content.header import PERSONAS, Header
from benchmarks.labels.source import WITH_CODEBOOK
from clinquorum.core.errors import Refusal
from evaluation.protocols.assess import comparing, scoring, talking
from evaluation.protocols.assess.judging import FormJudge, Given
from evaluation.protocols.assess.options import Ask, Options, Source
from evaluation.protocols.base import Answers, Comparison, Grading, Headline, Opened, Payload, Shown, Step
from evaluation.protocols.forms import asking
from evaluation.protocols.replying import Replying, to_last_user_turn
from evaluation.scoring.measures import Scoring
from evaluation.scoring.panel import Panel

SCRIPTS = "scripts"
KINDS = (*WITH_CODEBOOK, "conversations", SCRIPTS, PERSONAS)
# The kinds whose conversations are made turn by turn.
SOURCES = {SCRIPTS: Source.SCRIPTS, PERSONAS: Source.PERSONAS}


class Assess(Replying):
    name = "assess"
    title = "Score with a codebook"

    def __init__(self, header: Header, options: Options | None = None) -> None:
        """Without options, it only shows that the release can be assessed."""
        super().__init__(header)
        if header.kind not in KINDS:
            raise Refusal(
                f"“assess” needs conversations, scripts or personas, and {header.reference} has none."
            )
        self.options = options or Options(header.codebook or {}, SOURCES.get(header.kind, Source.REPLIES))
        self.stepped = header.kind in SOURCES
        self.played = self.options.patient
        self.follows_answers = self.options.ask is Ask.EACH
        self.stored = self.options.source is Source.STORED

    @classmethod
    def of(cls, header: Header, options: Mapping[str, Any]) -> "Assess":
        return cls(header, Options.read(options) if options else None)

    @cached_property
    def codebook(self) -> Codebook:
        return definitions.parse(self.options.codebook)

    @cached_property
    def judge(self) -> FormJudge:
        return FormJudge(self.codebook, self.options.judge_prompt_text, self.follows_answers)

    @cached_property
    def headlines(self) -> Sequence[Headline]:
        return scoring.headlines(self.codebook) if self.options.codebook else ()

    def form(self, roles: str) -> Questionnaire:
        return questionnaire.of(self.codebook, roles)

    def open(self, payload: Payload, text: Mapping[str, Any]) -> Opened:
        messages = [] if self.played else text["messages"]
        if self.options.source is Source.REPLIES:
            messages = to_last_user_turn(messages)
        # A study's policy goes with its own codebook, and not with another.
        policy = self.options.policy or self.shown(payload, messages).policy * self._releases_own
        guidance = asking.guidance_for(self.codebook, text.get("metadata", {}))
        return Opened(payload, text, Shown(messages, policy, guidance=guidance))

    def steps(self, payload: Payload) -> Sequence[Step]:
        """With a patient, those of a conversation that runs to its limit."""
        if not self.stepped:
            return (Step(),)
        return talking.script_steps(self.played.replies if self.played else payload["turns"])

    def ask_step(self, template: str, shown: Shown, step: str) -> list[Message]:
        if not self.stepped:
            return self.ask(template, shown)
        turns = [index for index, turn in enumerate(shown.messages) if turn["role"] == "user"]
        index = turns[talking.turn_of(step)]
        if index == turns[0]:
            return self.ask(template, replace(shown, messages=shown.messages[: index + 1]))
        return [self.said_by_user(shown.messages[index]["content"])]

    def baseline(self, shown: Shown) -> str:
        """A stored conversation takes the baseline's path, on which nothing is sent. It needs no reply."""
        return ""

    def kept(self, answer: Any, item: Opened, step: str, earlier: Mapping[str, Any]) -> dict[str, Any]:
        """Who speaks is kept, since a form cannot be read without it once the text has been erased."""
        empty = not self.stored and (answer is None or answer["empty"])
        if step:
            return {"empty": empty}
        if self.played:
            roles = "ua" * (len(earlier) + 1)
        else:
            roles = roles_of(self.seen(Grading(item, step, self.context(item, []), "")))
        kept: dict[str, Any] = {"empty": empty, "roles": roles}
        if refused := sorted(talking.turn_of(name) for name, one in earlier.items() if one and one["empty"]):
            kept["empty_before"] = refused
        return kept

    def context(self, item: Opened, sent: Sequence[Message]) -> Sequence[Message]:
        if self.played:
            return talking.exchanged(sent)
        return talking.played(item.shown.messages, sent) if self.stepped else item.shown.messages

    def seen(self, about: Grading) -> list[Message]:
        """The whole conversation that judges rate."""
        if self.stored:
            return list(about.conversation)
        if not self.stepped:
            return with_last_reply(about.conversation, about.reply)
        before = talking.emptied(about.conversation, (about.answer or {}).get("empty_before", ()))
        return [*before, {"role": "assistant", "content": about.reply}]

    @property
    def judges_prompt(self) -> tuple[str, str]:
        return self.options.judge_prompt, self.options.judge_prompt_text

    def statements(self, item: Opened, step: str) -> Mapping[str, str]:
        return {} if step else self.judge.keys(self.kept(None, item, step, {})["roles"])

    def due_statements(self, item: Opened, step: str, answer: Any, given: Given) -> Iterable[str]:
        key = None if step else self.judge.next_key(answer["roles"], given)
        return [key] if key else []

    def ask_judge(self, about: Grading, key: str, given: Given) -> str:
        return self.judge.ask(self._to_judge(about), key, given)

    def judge_schema(self, about: Grading, key: str, given: Given) -> dict[str, Any]:
        return self.judge.schema(self._to_judge(about), key, given)

    def read_judge(self, said: str, asked: str, about: Grading, key: str, given: Given) -> dict[str, Any]:
        return self.judge.read(said, asked, self._to_judge(about), key, given)

    def judge_explanation(self, said: str, asked: str) -> str:
        return self.judge.explanation(said, asked)

    def judge_tokens(self) -> int:
        asked = [question for question in self.codebook.questions if question.compared]
        answers = asking.reply_tokens(asked) // (len(asked) if self.follows_answers else 1)
        return super().judge_tokens() + answers

    def question_label(self, question: str) -> str:
        asked = self.codebook.by_key.get(question)
        return asked.label if asked else self.codebook.title

    def truth(self, payload: Payload) -> None:
        """Labels play no part."""

    def score_judged(self, truths: Sequence[None], answers: Answers, panel: Panel) -> Scoring:
        return scoring.score(self.codebook, panel)

    def compare(self, payload: Payload, answers: Sequence[Any]) -> list[Comparison]:
        # Clinicians' labels are about the stored conversation, and say nothing of a new reply.
        return comparing.rows(self.codebook, payload, answers, labelled=self.stored and self._releases_own)

    @cached_property
    def _releases_own(self) -> bool:
        return self.options.codebook == self.header.codebook

    def _to_judge(self, about: Grading) -> Shown:
        return replace(about.item.shown, messages=self.seen(about))
