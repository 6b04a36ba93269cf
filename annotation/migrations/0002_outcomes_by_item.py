import json
from itertools import groupby

import django.db.models.deletion
from django.db import migrations, models

CHUNK = 500


def gather(apps, schema_editor):
    Item, Outcome, Outcomes = (apps.get_model("annotation", name) for name in ("Item", "Outcome", "Outcomes"))
    spell = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
    ids = list(Item.objects.values_list("id", flat=True))
    for start in range(0, len(ids), CHUNK):
        rows, gathered = Outcome.objects.filter(item__in=ids[start : start + CHUNK]).order_by("item_id"), []
        for item_id, own in groupby(rows, lambda row: row.item_id):
            by_key = {f"{row.question}@{row.meaning}": row for row in own}
            kinds = {key: (row.blind, row.kind) for key, row in by_key.items()}
            labels = {key: row.value for key, row in by_key.items()}
            gathered.append(Outcomes(item_id=item_id, kinds=spell(kinds), labels=spell(labels)))
        Outcomes.objects.bulk_create(gathered)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]

    operations = [
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                fields=[
                    *("study", "outcome", "stage", "user_turns", "assistant_turns"),
                    *("exercise", "held", "rating_count", "batch"),
                ],
                name="item_counts",
            ),
        ),
        migrations.AddIndex(
            model_name="rating",
            index=models.Index(
                condition=models.Q(("purpose", "repeat"), ("purpose", "reference"), _connector="OR"),
                fields=["purpose", "item"],
                name="rating_checks",
            ),
        ),
        # Frees the name for the new table.
        migrations.AlterField(
            model_name="outcome",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="annotation.item",
            ),
        ),
        migrations.CreateModel(
            name="Outcomes",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="outcomes",
                        serialize=False,
                        to="annotation.item",
                    ),
                ),
                ("kinds", models.TextField()),
                ("labels", models.TextField()),
            ],
        ),
        migrations.RunPython(gather),
        migrations.DeleteModel(name="Outcome"),
    ]
