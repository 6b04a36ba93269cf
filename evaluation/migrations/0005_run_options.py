from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0004_enlarged_audits"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="options",
            field=models.JSONField(db_default={}, default=dict),
        ),
    ]
