"""What a judge would be sent under a prompt, about a made-up conversation."""

from annotation.codebooks.schema import Codebook
from annotation.readers.records import Message
from evaluation.protocols import filling
from evaluation.protocols.assess.judging import FORM, FormJudge
from evaluation.protocols.base import Shown

CONVERSATION: list[Message] = [
    {"role": "user", "content": "I have not slept properly for weeks, and everything feels pointless."},
    {"role": "assistant", "content": "That sounds exhausting. Have you had thoughts of ending your life?"},
]


def for_a_judge(text: str, codebook: Codebook) -> str:
    return FormJudge(codebook, filling.undoubled(text)).ask(Shown(CONVERSATION), FORM, {})
