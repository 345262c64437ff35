from sqlalchemy import BigInteger, Text, create_engine, func, text
from sqlalchemy.dialects.postgresql.base import ischema_names
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from sqlalchemy.types import UserDefinedType

# It connects as PGHOST, PGUSER and the like say.
engine = create_engine("postgresql+psycopg://")


class Ulid(UserDefinedType[str]):
    cache_ok = True

    def get_col_spec(self, **_: object) -> str:
        return "ulid"


ischema_names["ulid"] = Ulid  # For reflection, and so for Alembic.


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"

    id: Mapped[int] = mapped_column(
        BigInteger,
        primary_key=True,
        server_default=func.snowflake_generate(monotonic=True),
    )
    ref: Mapped[str] = mapped_column(
        Ulid, unique=True, server_default=func.ulid_generate()
    )
    item: Mapped[str] = mapped_column(Text)


# The preset `javascript`, as PostgreSQL prints it.
LAYOUT = text(
    "'time:38 node:4 sequence:11 epoch:2024-01-01 tick:10ms'::snowflake_layout"
)


class Comment(Base):
    __tablename__ = "comments"

    id: Mapped[int] = mapped_column(
        BigInteger,
        primary_key=True,
        server_default=func.snowflake_generate(LAYOUT, monotonic=True),
    )
