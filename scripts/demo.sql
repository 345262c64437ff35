\set ECHO queries
CREATE EXTENSION sequencer;
CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_generate(), ref ulid DEFAULT ulid_generate());
\set ECHO none
SELECT clock_timestamp() AS started \gset
\set ECHO queries
INSERT INTO orders SELECT FROM generate_series(1, 1000000);
\set ECHO none
SELECT round(:ROW_COUNT / extract(epoch FROM clock_timestamp() - :'started')) AS rate \gset
\set ECHO queries
SELECT id, snowflake_timestamp(id), snowflake_node(id), ref, ulid_timestamp(ref) FROM orders LIMIT 3;
\echo :rate rows a second, each with a Snowflake ID, a ULID and an index entry
