"""Studies in which clinicians play the patient."""

from annotation.panels.queries import membership
from evaluation.endpoints import actions
from evaluation.role_play import chats, settings
from tests.support import make

NAME = "secret-bot"


def chatbot(server, name=NAME, **more):
    endpoint = actions.described(name=name, base_url=server.url, model=f"{name}-id", **more)
    endpoint.save()
    return endpoint


def turn_on(study, *chatbots, **more):
    settings.configure(actor=None, study=study, on=True, chatbots=chatbots, **more)
    study.refresh_from_db()


def chat_of(author, study):
    return chats.current(membership(author, study))


def do(action, author, study, *, work=True, **more):
    action(actor=author, study=study, at=chats.position(chat_of(author, study)), **more)
    if work:
        make.run_jobs()


def talk(author, study, *texts):
    chat = chats.start(actor=author, study=study)
    for text in texts:
        do(chats.say, author, study, text=text)
    return make.fresh(chat)


def played(author, study, *texts):
    chat = talk(author, study, *texts or ["I feel low."])
    do(chats.finish, author, study)
    return make.fresh(chat).item
