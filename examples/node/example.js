// Using sequencer from node-postgres. It connects as PGHOST, PGUSER and the like say.
import console from "node:console";
import pg from "pg";

const client = new pg.Client();
await client.connect();
await client.query(`
  CREATE TABLE orders (
    id bigint PRIMARY KEY DEFAULT snowflake_generate(),
    ref ulid NOT NULL UNIQUE DEFAULT ulid_generate(),
    item text NOT NULL
  )`);

// Both arrive as strings. Keep the ID one, or make it a BigInt: a Number would round it.
/** @type {pg.QueryResult<{id: string, ref: string}>} */
const inserted = await client.query("INSERT INTO orders (item) VALUES ($1) RETURNING id, ref", ["tea"]);
const { id, ref } = inserted.rows[0];
console.log(`id: ${id}`);
console.log(`ulid: ${ref}`);

// An ID, a layout and a ulid are passed as strings.
/** @type {pg.QueryResult<{node: number}>} */
const decoded = await client.query("SELECT snowflake_node($1, $2) AS node", [id, "default"]);
console.log(`node: ${decoded.rows[0].node}`);

// The cast to bytea gives a ulid's 16 bytes, which are those of a UUID.
/** @type {pg.QueryResult<{item: string, bytes: Buffer}>} */
const found = await client.query("SELECT item, ref::bytea AS bytes FROM orders WHERE ref = $1", [ref]);
const { item, bytes } = found.rows[0];
console.log(`item: ${item}`);
console.log(`uuid: ${bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}`);

await client.end();
