import sqlalchemy as sa
from alembic import op

from models import Ulid

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS sequencer")
    op.create_table(
        "orders",
        key("snowflake_generate()"),
        sa.Column(
            "ref",
            Ulid,
            nullable=False,
            unique=True,
            server_default=sa.text("ulid_generate()"),
        ),
        sa.Column("item", sa.Text, nullable=False),
    )
    op.create_table("comments", key("snowflake_generate('javascript')"))


def key(default: str) -> sa.Column[int]:
    return sa.Column(
        "id", sa.BigInteger, primary_key=True, server_default=sa.text(default)
    )
