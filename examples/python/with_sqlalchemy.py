"""Using sequencer from SQLAlchemy. Usage: python with_sqlalchemy.py CONNECTION_STRING"""

import sys

import psycopg
from sqlalchemy import BigInteger, Text, Uuid, cast, create_engine, func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
from sqlalchemy.types import UserDefinedType


class Ulid(UserDefinedType[str]):
    """The type ulid, as its 26 characters."""

    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "ulid"


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(
        BigInteger, primary_key=True, server_default=func.snowflake_nextval()
    )
    ref: Mapped[str] = mapped_column(
        Ulid, unique=True, server_default=func.ulid_generate()
    )
    item: Mapped[str] = mapped_column(Text)


def main(conninfo: str) -> None:
    engine = create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(conninfo)
    )
    Base.metadata.create_all(engine)

    with Session(engine) as session, session.begin():
        # The flush fetches both defaults with RETURNING.
        order = Order(item="tea")
        session.add(order)
        session.flush()
        print(f"id: {order.id}")
        print(f"ulid: {order.ref}")

        node = session.scalar(select(func.snowflake_node(order.id, "default")))
        print(f"node: {node}")
        item = session.scalar(select(Order.item).where(Order.ref == order.ref))
        print(f"item: {item}")
        uuid = session.scalar(select(cast(Order.ref, Uuid)).where(Order.id == order.id))
        print(f"uuid: {uuid}")


if __name__ == "__main__":
    main(sys.argv[1])
