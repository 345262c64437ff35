-- What a user of 0.1.0 may have made. Each release's dump holds it.
CREATE EXTENSION btree_gist; CREATE EXTENSION btree_gin;
SELECT ticket_create('tickets', block => 10);
CREATE TABLE orders (
    id bigint PRIMARY KEY DEFAULT snowflake_nextval(),
    tweet bigint UNIQUE DEFAULT snowflake_nextval('twitter'),
    ref ulid UNIQUE DEFAULT ulid_generate(),
    ordered ulid DEFAULT ulid_generate_ordered(),
    key uuid UNIQUE DEFAULT uuidv7_generate(),
    ticket bigint UNIQUE DEFAULT ticket_nextval('tickets'),
    layout snowflake_layout DEFAULT 'sonyflake',
    code text GENERATED ALWAYS AS (id_encode(id)) STORED,
    EXCLUDE USING gist (ordered WITH OPERATOR(pg_catalog.=)));
CREATE INDEX by_hash ON orders USING hash (ref);
CREATE INDEX by_minmax ON orders USING brin (ref);
CREATE INDEX by_multi ON orders USING brin (ref ulid_minmax_multi_ops);
CREATE INDEX by_bloom ON orders USING brin (ref ulid_bloom_ops);
CREATE INDEX by_gist ON orders USING gist (ref);
CREATE INDEX by_gin ON orders USING gin (ref);
CREATE INDEX by_time ON orders (snowflake_timestamp(tweet, 'twitter')) WHERE key > ulid_min('2020-01-01Z');
CREATE TABLE items (ref uuid REFERENCES orders (ref) ON DELETE CASCADE);
CREATE VIEW recent AS SELECT id, ref FROM orders WHERE ulid_timestamp(ref) > '2020-01-01Z' AND key <> ref;
CREATE VIEW health AS SELECT issued FROM sequencer_status, sequencer_audit();
INSERT INTO orders SELECT FROM generate_series(1, 50);
INSERT INTO items SELECT ref FROM orders;
