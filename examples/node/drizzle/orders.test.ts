import assert from "node:assert/strict";
import { after, beforeEach, test } from "node:test";
import { eq, gte, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { reset, seed } from "drizzle-seed";
import { commentRelations, comments, orders } from "./schema.js";

const db = drizzle({ connection: {}, schema: { orders, comments, commentRelations } });
after(() => db.$client.end());

beforeEach(async () => {
  await reset(db, { orders, comments });
  await seed(db, { orders }, { count: 1 }).refine((make) => ({
    orders: { columns: { ref: make.uuid() } },
  }));
});

test("new rows give back their IDs", async () => {
  const one = await db.insert(orders).values({ item: "tea" }).returning();
  const items = Array.from({ length: 500 }, (_, n) => ({ item: `${n}` }));
  const many = await db.insert(orders).values(items).returning();
  const stored = await db.execute(sql`SELECT id::text, ref, item FROM orders ORDER BY orders.id OFFSET 1`);
  assert.deepEqual([...one, ...many].map((row) => ({ ...row, id: `${row.id}` })), stored.rows);

  const [comment] = await db.insert(comments).values({}).returning();
  assert.ok(Number.isSafeInteger(comment.id));
});

test("filters", async () => {
  const [order] = await db.insert(orders).values({ item: "tea" }).returning();
  for (const condition of [
    eq(orders.id, BigInt(`${order.id}`)),
    eq(orders.ref, order.ref),
    gte(sql`snowflake_timestamp(${orders.id})`, new Date(Date.now() - 3_600_000)),
  ]) {
    assert.deepEqual(await db.select().from(orders).where(condition), [order]);
  }
});

test("a nested row's ID is exact only as text", async () => {
  const id = 2n ** 60n + 1n;
  await db.insert(orders).values({ id, item: "tea" });
  await db.insert(comments).values({ orderId: id });
  const plain = await db.query.comments.findFirst({ with: { order: true } });
  assert.equal(plain?.order?.id, id - 1n);
  const exact = await db.query.comments.findFirst({
    with: {
      order: {
        columns: { id: false },
        extras: (order) => ({ id: sql<string>`${order.id}::text`.as("id") }),
      },
    },
  });
  assert.equal(exact?.order?.id, `${id}`);
});
