// JSON numbers reach JavaScript as doubles, which round a 64-bit ID. This counts how many of
// 20,000 IDs are still distinct on arrival. It connects as PGHOST, PGUSER and the like say.
import console from "node:console";
import pg from "pg";

const client = new pg.Client();
await client.connect();

/**
 * @param {string} label
 * @param {string} expression what goes into the JSON, in terms of `id`
 * @param {string} layout
 */
async function countDistinct(label, expression, layout) {
  /** @type {pg.QueryResult<{ids: (number | string)[]}>} */
  const { rows } = await client.query(
    `SELECT json_agg(${expression}) AS ids FROM snowflake_series(20000, $1) AS id`,
    [layout],
  );
  console.log(`${label}: ${new Set(rows[0].ids).size}`);
}

await countDistinct("number", "id", "default");
await countDistinct("id::text", "id::text", "default");
await countDistinct("id_encode", "id_encode(id)", "default");
await countDistinct("javascript layout", "id", "javascript");

await client.end();
