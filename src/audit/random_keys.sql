-- Tables of a million rows or more whose primary key starts with a random UUID. Where the
-- application makes the UUIDs, the planner's statistics show whether they have an order.
WITH large AS MATERIALIZED (
    SELECT c.oid, c.relname, c.relnamespace, c.reltuples, a.attnum, a.attname
    FROM pg_class AS c
    JOIN pg_index AS i ON i.indrelid = c.oid AND i.indisprimary
    JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = i.indkey[0]
    WHERE c.relkind = 'r' AND c.reltuples >= 1e6 AND a.atttypid = 'uuid'::regtype
)
SELECT oid::regclass || '.' || quote_ident(attname) AS column, reltuples::bigint AS rows
FROM large
WHERE coalesce(
    (SELECT pg_get_expr(adbin, adrelid) ~ '(gen_random_uuid|uuid_generate_v4|uuidv4)[(]'
     FROM pg_attrdef
     WHERE adrelid = large.oid AND adnum = large.attnum),
    (SELECT abs(s.correlation) < 0.1
     FROM pg_stats AS s
     WHERE s.schemaname = (SELECT nspname FROM pg_namespace WHERE oid = large.relnamespace)
       AND s.tablename = large.relname AND s.attname = large.attname AND NOT s.inherited))
