"""Snowflake IDs in the default layout, made under leases. Copy this file."""

import logging
import os
import threading
import time

import psycopg

EPOCH_MS, TERM_MS, PATIENCE_S = 1_704_067_200_000, 30_000, 5
# It takes no lease unless the term is the server's present one or its next.
QUERY = """SELECT extract(epoch FROM starts_at)::bigint / 30, (node << 5) + slot
           FROM snowflake_lease(next => now() < to_timestamp(%(term)s * 30::bigint))
           WHERE %(term)s - floor(extract(epoch FROM now()) / 30) IN (0, 1)"""


def fetch(conninfo: str, term: int) -> list[tuple[int, int]]:
    try:
        with psycopg.connect(
            conninfo, connect_timeout=5, tcp_user_timeout=5000, keepalives_idle=5
        ) as connection:
            return connection.execute(QUERY, {"term": term}).fetchall()
    except psycopg.Error as error:
        logging.getLogger(__name__).warning("no lease: %s", error)
        return []


class Holder:
    def __init__(self) -> None:
        self.workers: dict[int, int] = {}  # By term.
        self.lock, self.last_ms, self.last_id = threading.Lock(), 0, 0

    def keep(self, conninfo: str) -> None:
        while True:
            now = time.time_ns() // 1_000_000 // TERM_MS
            self.workers = {term: w for term, w in self.workers.items() if term >= now}
            for term in sorted({now, now + 1} - self.workers.keys()):
                self.workers.update(fetch(conninfo, term))
            time.sleep(0.25)

    def try_id(self) -> int | None:
        with self.lock:
            now_ms = time.time_ns() // 1_000_000
            worker = self.workers.get(now_ms // TERM_MS)
            if now_ms <= self.last_ms and self.last_id & 0xFFF < 0xFFF:
                self.last_id += 1
            elif now_ms > self.last_ms and worker is not None:
                self.last_ms = now_ms
                first = (self.last_id + 1) & 0xFF  # This keeps id % 16 even.
                self.last_id = (now_ms - EPOCH_MS) << 22 | worker << 12 | first
            else:
                return None
            return self.last_id


# A child starts a holder of its own, even if it was forked from C, which runs no hook.
holders: dict[tuple[int, str], Holder] = {}
os.register_at_fork(after_in_child=holders.clear)


def next_id(conninfo: str) -> int:
    key, deadline = (os.getpid(), conninfo), time.monotonic() + PATIENCE_S
    if key not in holders and holders.setdefault(key, new := Holder()) is new:
        threading.Thread(target=new.keep, args=[conninfo], daemon=True).start()
    while (new_id := holders[key].try_id()) is None:
        if time.monotonic() > deadline:
            raise TimeoutError("no lease: see the log, and check the clock")
        time.sleep(0.001)
    return new_id
