from django import template
from django.db.models import QuerySet

from clinquorum.core.models import User
from evaluation.models import Chat
from evaluation.models.role_play import UNDER_WAY

register = template.Library()


@register.simple_tag
def chatting_in(user: User) -> QuerySet[Chat, int]:
    """The ids of the studies in which they have a role-play to finish. The first look makes the query."""
    return Chat.objects.filter(UNDER_WAY, author=user).values_list("play", flat=True)
