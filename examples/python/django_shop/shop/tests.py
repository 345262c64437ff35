from datetime import timedelta

from django.db import connection
from django.test import TransactionTestCase
from django.utils import timezone

from .models import Invoice, Order


class OrderTests(TransactionTestCase):
    """Each test starts from a flushed database with the fixture in it."""

    fixtures = ("orders",)
    reset_sequences = True

    def test_new_objects_get_their_ids(self):
        orders = [Order.objects.create(item="tea")]
        orders += Order.objects.bulk_create(Order(item=str(n)) for n in range(500))
        with connection.cursor() as cursor:
            cursor.execute("SELECT id, ref, item FROM orders WHERE id > 1 ORDER BY id")
            stored = cursor.fetchall()
        self.assertEqual([(it.id, it.ref, it.item) for it in orders], stored)

    def test_filters(self):
        order = Order.objects.create(item="tea")
        self.assertEqual(Order.objects.get(id=str(order.id)), order)
        self.assertEqual(Order.objects.get(ref=order.ref), order)
        recent = Order.objects.filter(id__time__gte=timezone.now() - timedelta(hours=1))
        self.assertEqual(list(recent), [order])
        self.assertEqual(Order.objects.count(), 2)

    def test_an_adopted_model_has_the_time_in_its_key(self):
        invoice = Invoice.objects.create()
        since = timezone.now() - timedelta(hours=1)
        self.assertEqual(Invoice.objects.get(id__time__gte=since), invoice)
