import unittest
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from models import Base, Comment, Order, engine


class OrderTests(unittest.TestCase):
    def setUp(self):
        Base.metadata.drop_all(engine)
        Base.metadata.create_all(engine)
        self.session = self.enterContext(Session(engine))

    def add(self, *objects):
        self.session.add_all(objects)
        self.session.flush()
        return list(objects)

    def test_new_objects_get_their_ids(self):
        orders = self.add(Order(item="tea"))
        orders += self.add(*(Order(item=str(n)) for n in range(500)))
        stored = self.session.execute(text("TABLE orders ORDER BY id")).all()
        self.assertEqual([(it.id, it.ref, it.item) for it in orders], stored)
        self.assertLess(self.add(Comment())[0].id, 2**53)

    def test_filters(self):
        order, _ = self.add(Order(item="tea"), Order(id=1, item="old"))
        since = datetime.now(UTC) - timedelta(hours=1)
        for condition in [
            Order.id == int(str(order.id)),
            Order.ref == order.ref,
            func.snowflake_timestamp(Order.id) >= since,
        ]:
            found = self.session.scalars(select(Order).where(condition))
            self.assertEqual(found.all(), [order])
