from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0002_kept_scores"),
    ]

    operations = [
        migrations.AddField(
            model_name="prompt",
            name="doubles_braces",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
