from django.contrib.postgres.operations import CreateExtension
from django.db import migrations, models

from shop.fields import SnowflakeField, UlidField


class Migration(migrations.Migration):
    initial = True

    operations = (
        CreateExtension("sequencer"),
        migrations.CreateModel(
            name="Order",
            fields=[
                (
                    "id",
                    SnowflakeField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "ref",
                    UlidField(
                        unique=True, db_default=models.Func(function="ulid_generate")
                    ),
                ),
                ("item", models.TextField()),
            ],
            options={"db_table": "orders"},
        ),
        migrations.CreateModel("Invoice", [("id", models.AutoField(primary_key=True))]),
    )
