from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("shop", "0001_initial"),)

    operations = (
        migrations.AlterField("invoice", "id", models.BigAutoField(primary_key=True)),
    )
