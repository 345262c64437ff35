import assert from "node:assert/strict";
import { afterEach, beforeEach, test } from "node:test";
import { Raw } from "typeorm";
import { source } from "./data-source.js";
import { Order } from "./entities.js";

const orders = source.getRepository(Order);

beforeEach(() => source.setOptions({ dropSchema: true, synchronize: true }).initialize());
afterEach(() => source.destroy());

test("new entities get their IDs", async () => {
  const one = await orders.save({ item: "tea" });
  const many = await orders.save(Array.from({ length: 500 }, (_, n) => ({ item: `${n}` })));
  const stored = await source.query("SELECT id::text, ref, item FROM orders ORDER BY orders.id");
  assert.deepEqual([one, ...many], stored);
});

test("filters", async () => {
  await orders.insert({ id: "1", item: "old" });
  const order = await orders.save(orders.create({ item: "tea" }));
  const since = new Date(Date.now() - 3_600_000);
  for (const condition of [
    { id: order.id },
    { ref: order.ref },
    { id: Raw((id) => `snowflake_timestamp(${id}) >= :since`, { since }) },
  ]) {
    assert.deepEqual(await orders.findBy(condition), [order]);
  }
});
