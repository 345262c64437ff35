// The SQL edition in PGlite, as a test suite would use it.
import assert from "node:assert/strict";
import console from "node:console";
import { readFile } from "node:fs/promises";
import { URL } from "node:url";
import { PGlite } from "@electric-sql/pglite";

const db = new PGlite();
await db.exec(await readFile(new URL("../../portable/sequencer.sql", import.meta.url), "utf8"));
await db.exec(`
  CREATE TABLE orders (
    id bigint PRIMARY KEY DEFAULT snowflake_generate(),
    ref uuid UNIQUE DEFAULT ulid_generate(),
    n serial
  );
  INSERT INTO orders SELECT FROM generate_series(1, 2000);
`);
const recent = await db.query(`
  SELECT n FROM orders
  WHERE id BETWEEN snowflake_min(now() - interval '1 hour') AND snowflake_max(now())
    AND ulid_timestamp(ref) - snowflake_timestamp(id) BETWEEN '0' AND '1 minute'
  ORDER BY id
`);
assert.deepEqual(recent.rows, Array.from({ length: 2000 }, (_, index) => ({ n: index + 1 })));
console.log(`${recent.rows.length} orders`);
await db.close();
