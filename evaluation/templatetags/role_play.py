from django import template

from annotation.models import Member
from evaluation.role_play import chats

register = template.Library()


@register.filter
def has_chat(member: Member) -> bool:
    """Whether they have a role-play to finish. It makes no query in a study without role-play."""
    return bool(member.study.role_play and chats.current(member))
