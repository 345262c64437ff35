from django.db import migrations

from shop.fields import SnowflakeField

KEY = SnowflakeField(
    auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
)


class Migration(migrations.Migration):
    dependencies = (("shop", "0002_widen_invoices"),)

    operations = (
        migrations.RunSQL(
            f"SELECT snowflake_adopt('shop_invoice', 'id', false, '{KEY.layout}')",
            state_operations=[migrations.AlterField("invoice", "id", KEY)],
        ),
    )
