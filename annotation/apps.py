from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation.panels.actions import follow_access_change
        from annotation.search import index
        from annotation.studies import people
        from clinquorum.core import accounts, credentials, letters

        accounts.after_access_change.append(follow_access_change)
        accounts.after_email_change.append(people.follow_email_change)
        credentials.study_finders.append(people.studies_of)
        letters.parts_of.append(people.parts_of)
        post_migrate.connect(index.install, sender=self)
