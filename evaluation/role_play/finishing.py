"""Making a finished conversation into an item, by the ordinary import."""

from typing import Any

from annotation.cases import authorship
from annotation.conversations import authors
from annotation.importers import transcripts
from annotation.models import ImportBatch
from annotation.readers.records import Transcript
from clinquorum.core import audit
from clinquorum.core.errors import Refusal
from clinquorum.core.files.reading import Reading
from clinquorum.core.models import Job
from evaluation.models import Chat
from evaluation.role_play import chats

LABEL = "Role-play"


def make_item(job: Job) -> None:
    mine = Chat.objects.filter(job=job, state=Chat.State.FINISHING)
    if (chat := mine.select_related("play__study", "author").first()) is None:
        return
    study = chat.play.study
    batch = ImportBatch(actor=chat.author, study=study, label=LABEL)

    def link() -> None:
        chats.lock(study.pk)
        item = batch.items.get()
        if not chats.end(mine, Chat.State.FINISHED, item_id=item.pk):
            raise Refusal("The conversation was discarded meanwhile.")
        authorship.record(study, [(item.pk, chat.author_id)])
        audit.record(chat.author, "role_play.finished", study)

    if not transcripts.store(batch, [_transcript(chat)], Reading(), also=link).added and mine.exists():
        raise Refusal("The same text has been erased or redacted before.")


def _transcript(chat: Chat) -> Transcript:
    """Without the system prompt, which may name the chatbot."""
    prompt = f"system prompt {chat.prompt_version}" if chat.system_prompt else ""
    metadata: dict[str, Any] = authors.with_author({authors.ROLE_PLAYED: True}, chat.model, prompt)
    messages = chat.messages[:-1] if chat.unanswered else chat.messages
    return Transcript(LABEL, None, f"role-play-{chat.pk.hex[:12]}", messages, metadata)
