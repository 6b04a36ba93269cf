from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation.panels.actions import follow_access_change
        from annotation.search import index
        from clinquorum.core import accounts

        accounts.after_access_change.append(follow_access_change)
        post_migrate.connect(index.install, sender=self)
