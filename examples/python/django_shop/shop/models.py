from django.db import models

from .fields import UlidField


class Order(models.Model):
    ref = UlidField(unique=True, db_default=models.Func(function="ulid_generate"))
    item = models.TextField()

    class Meta:
        db_table = "orders"


class Invoice(models.Model):
    """It had a serial key until the third migration."""
