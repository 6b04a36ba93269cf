import django.db.models.deletion
from django.db import migrations, models


def copy_study(apps, schema_editor):
    Assignment, Item = (apps.get_model("annotation", name) for name in ("Assignment", "Item"))
    Assignment.objects.update(
        study=models.Subquery(Item.objects.filter(pk=models.OuterRef("item")).values("study"))
    )
    # PostgreSQL alters no table that has checks of its keys waiting.
    schema_editor.connection.check_constraints(["annotation_assignment"])


def study(**options):
    return models.ForeignKey(
        db_index=False,
        on_delete=django.db.models.deletion.PROTECT,
        related_name="+",
        to="annotation.study",
        **options,
    )


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_outcomes_by_item")]

    operations = [
        migrations.RemoveIndex(model_name="assignment", name="assignment_tally"),
        migrations.AddField(model_name="assignment", name="study", field=study(null=True)),
        migrations.RunPython(copy_study),
        migrations.AlterField(model_name="assignment", name="study", field=study()),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["auditor", "state", "study", "purpose", "ended_at", "item"], name="assignment_tally"
            ),
        ),
    ]
