"""Using sequencer from psycopg 3. Usage: python with_psycopg.py CONNECTION_STRING"""

import sys
from uuid import UUID

import psycopg
from psycopg.types import TypeInfo


def main(conninfo: str) -> None:
    with psycopg.connect(conninfo) as connection:
        connection.execute("""
            CREATE TABLE orders (
                id bigint PRIMARY KEY DEFAULT snowflake_generate(),
                ref ulid NOT NULL UNIQUE DEFAULT ulid_generate(),
                item text NOT NULL
            )
        """)

        # A Snowflake ID arrives as an int, and a ulid as a str.
        [(order_id, ref)] = connection.execute(
            "INSERT INTO orders (item) VALUES (%s) RETURNING id, ref", ["tea"]
        )
        print(f"id: {order_id}")
        print(f"ulid: {ref}")

        # A layout and a ulid are passed as strings.
        [(node,)] = connection.execute(
            "SELECT snowflake_node(%s, %s)", [order_id, "default"]
        )
        print(f"node: {node}")

        # An array of them arrives as a list once the type is registered.
        if info := TypeInfo.fetch(connection, "ulid"):
            info.register(connection)
        [(refs,)] = connection.execute("SELECT array_agg(ref) FROM orders")
        [(item,)] = connection.execute(
            "SELECT item FROM orders WHERE ref = %s", [refs[0]]
        )
        print(f"item: {item}")

        # In binary, a ulid is the 16 bytes of a UUID.
        [(raw,)] = connection.execute(
            "SELECT ref FROM orders WHERE ref = %s", [ref], binary=True
        )
        print(f"uuid: {UUID(bytes=bytes(raw))}")


if __name__ == "__main__":
    main(sys.argv[1])
