"""Using sequencer from asyncpg. It connects as PGHOST, PGUSER and the like say."""

import asyncio

import asyncpg
from ulid import ULID


async def main() -> None:
    connection = await asyncpg.connect()
    # In a pool, do this in `init`. Arrays and COPY use the codec too.
    await connection.set_type_codec(
        "ulid", schema="public", format="binary", encoder=bytes, decoder=ULID.from_bytes
    )
    await connection.execute("""
        CREATE TABLE orders (
            id bigint PRIMARY KEY DEFAULT snowflake_generate(),
            ref ulid NOT NULL UNIQUE DEFAULT ulid_generate(),
            item text NOT NULL
        )
    """)

    ref: ULID = await connection.fetchval("SELECT ulid_generate()")
    await connection.copy_records_to_table(
        "orders", columns=["ref", "item"], records=[(ref, "tea")]
    )
    [(order_id, [stored], item)] = await connection.fetch(
        "SELECT id, ARRAY[ref], item FROM orders WHERE ref = ANY ($1)", [ref]
    )
    node = await connection.fetchval(
        "SELECT snowflake_node($1, $2::text)", order_id, "default"
    )
    print(f"id: {order_id}")
    print(f"ulid: {stored}")
    print(f"node: {node}")
    print(f"item: {item}")
    print(f"uuid: {stored.to_uuid()}")
    await connection.close()


if __name__ == "__main__":
    asyncio.run(main())
