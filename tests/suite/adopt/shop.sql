-- A schema with every kind of dependent object. Role shop runs this, and is a member of role packer.
CREATE SCHEMA "Back; Office";
GRANT USAGE ON SCHEMA "Back; Office" TO clerk, packer;
GRANT CREATE ON SCHEMA "Back; Office" TO packer;

-- A circle of foreign keys, a self-reference and an identity.
CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, favourite integer, referrer integer REFERENCES customers);
CREATE TABLE orders (
    id integer GENERATED ALWAYS AS IDENTITY CONSTRAINT "orders' key" PRIMARY KEY WITH (fillfactor = 80),
    customer_id integer NOT NULL REFERENCES customers ON UPDATE CASCADE ON DELETE CASCADE,
    total numeric NOT NULL DEFAULT 0,
    placed timestamptz NOT NULL DEFAULT '2025-01-01 00:00+00',
    touched integer NOT NULL DEFAULT 0,
    CONSTRAINT positive CHECK (id > 0 AND customer_id > 0));
ALTER TABLE customers ADD FOREIGN KEY (favourite) REFERENCES orders ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED;

-- Composite keys, a smallint, a deferrable constraint and a column that is wide already.
CREATE TABLE lines (
    order_id integer REFERENCES orders ON DELETE CASCADE, line smallint, place integer,
    PRIMARY KEY (order_id, line), UNIQUE (order_id, place) DEFERRABLE);
CREATE TABLE refunds (
    id bigserial PRIMARY KEY, order_id smallint DEFAULT 1, line smallint, customer_id bigint REFERENCES customers,
    FOREIGN KEY (order_id, line) REFERENCES lines MATCH FULL);

-- Awkward names, a sequence that two tables share, and a serial that is no key.
CREATE SEQUENCE "Back; Office"."shared 'ids'";
CREATE TABLE "Back; Office"."Gift ""Cards"" $step$" (
    "the ""id"" \ é" integer PRIMARY KEY DEFAULT nextval('"Back; Office"."shared ''ids''"'),
    "select" integer REFERENCES customers, loop integer REFERENCES customers, zone integer REFERENCES customers,
    found boolean, expires timestamptz, number serial);
CREATE TABLE "Back; Office".a_name_that_is_as_long_as_a_name_can_be_and_so_has_no_room_left (
    a_name_that_is_as_long_as_a_name_can_be_and_so_has_no_room_lef1 integer PRIMARY KEY DEFAULT nextval('"Back; Office"."shared ''ids''"'),
    a_name_that_is_as_long_as_a_name_can_be_and_so_has_no_room_lef2 serial REFERENCES "Back; Office"."Gift ""Cards"" $step$");
CREATE INDEX "by; zone" ON "Back; Office"."Gift ""Cards"" $step$" (zone DESC NULLS LAST, (loop % 7)) INCLUDE ("select")
    WHERE expires > '2025-01-01 00:00+00' AND zone <> 3;

-- Partitions on two levels, one of them attached with its own order and names, and both ends of a foreign key.
CREATE TABLE events (id serial, region integer, order_id integer REFERENCES orders ON DELETE CASCADE,
    PRIMARY KEY (id, region) WITH (fillfactor = 60), CHECK (id > 0))
    PARTITION BY LIST (region);
CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1);
CREATE TABLE events_rest PARTITION OF events DEFAULT PARTITION BY HASH (region);
CREATE TABLE events_odd PARTITION OF events_rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE events_even (
    order_id integer NOT NULL CONSTRAINT own_reference REFERENCES orders ON DELETE CASCADE,
    region integer NOT NULL, id integer NOT NULL CONSTRAINT events_id_check CHECK (id > 0),
    CONSTRAINT own_key PRIMARY KEY (id, region));
ALTER TABLE events_rest ATTACH PARTITION events_even FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE INDEX events_by_order ON events (order_id);
ALTER INDEX events_1_order_id_idx RENAME TO own_index;
CREATE TABLE receipts (event_id integer, region integer, FOREIGN KEY (event_id, region) REFERENCES events ON DELETE CASCADE);
CREATE TABLE none_yet (order_id integer REFERENCES orders, day date) PARTITION BY RANGE (day);

-- Inheritance: a plain child, and one that also declares the column and its check.
CREATE TABLE notes (id serial PRIMARY KEY, body text, CONSTRAINT sane CHECK (id <> 0));
CREATE TABLE order_notes (order_id integer REFERENCES orders ON DELETE CASCADE) INHERITS (notes);
CREATE TABLE old_notes (id integer NOT NULL, body text, CONSTRAINT sane CHECK (id <> 0));
ALTER TABLE old_notes INHERIT notes;

-- No foreign key says that this holds IDs.
CREATE TABLE flags (target_type text, target_id integer NOT NULL);
CREATE INDEX ON flags (target_type, target_id);

INSERT INTO customers (name, referrer) SELECT 'customer ' || n, nullif(n / 2, 0) FROM generate_series(1, 20) AS n;
INSERT INTO orders (customer_id, total) SELECT n % 20 + 1, n FROM generate_series(1, 300) AS n;
SET CONSTRAINTS ALL IMMEDIATE;
UPDATE customers SET favourite = id * 2;
INSERT INTO lines SELECT id, n, n FROM orders, generate_series(1, 2) AS n;
INSERT INTO refunds (order_id, line, customer_id) VALUES (1, 1, 1), (NULL, NULL, 2);
INSERT INTO "Back; Office"."Gift ""Cards"" $step$" ("select", loop, zone) VALUES (1, 2, NULL), (4, 5, 6);
INSERT INTO "Back; Office".a_name_that_is_as_long_as_a_name_can_be_and_so_has_no_room_left DEFAULT VALUES;
INSERT INTO events (region, order_id) SELECT id % 5, id FROM orders;
INSERT INTO receipts SELECT id, region FROM events WHERE id % 3 = 0;
INSERT INTO notes (body) VALUES (repeat(md5('long'), 2000));
INSERT INTO order_notes (body, order_id) VALUES ('soon', 3);
INSERT INTO old_notes VALUES (-5, 'old');
INSERT INTO flags VALUES ('orders', 7), ('customers', 7);

-- Old rows break these two.
ALTER TABLE orders ADD CONSTRAINT large CHECK (total <> 17 OR id < 0) NOT VALID;
ALTER TABLE notes ADD CONSTRAINT recent CHECK (body <> 'old') NOT VALID;

CREATE INDEX by_customer ON orders (customer_id, placed) WITH (fillfactor = 70);
CREATE INDEX by_text ON orders ((id::text) COLLATE "C" text_pattern_ops);
CREATE INDEX by_hash ON orders USING hash (customer_id);
CREATE INDEX by_range ON orders USING brin (id int4_minmax_multi_ops (values_per_range = 16));
CREATE UNIQUE INDEX identifies ON refunds (id, customer_id);
CREATE UNIQUE INDEX replicates ON customers (name, id);
ALTER INDEX by_text ALTER COLUMN 1 SET STATISTICS 50;
ALTER TABLE customers REPLICA IDENTITY USING INDEX replicates;
ALTER TABLE orders CLUSTER ON by_customer, ALTER customer_id SET STATISTICS 200, ALTER customer_id SET (n_distinct = 20);
ALTER TABLE events_1 CLUSTER ON own_index;
CREATE STATISTICS "Back; Office".together (ndistinct) ON customer_id, placed FROM orders;
ALTER STATISTICS "Back; Office".together SET STATISTICS 30;

-- Views on views, and all that can hang on one.
CREATE VIEW totals WITH (security_barrier) AS
    SELECT c.id, c.name, sum(o.total) AS total FROM customers AS c JOIN orders AS o ON o.customer_id = c.id GROUP BY c.id;
CREATE VIEW "Back; Office".best AS SELECT name, total, format('%s; %s', name, '\') AS label FROM totals WHERE total > 100;
CREATE VIEW big_orders AS SELECT id, customer_id, total FROM orders WHERE total > 10 WITH LOCAL CHECK OPTION;
CREATE VIEW lineage AS
    WITH RECURSIVE up AS (SELECT id, referrer FROM customers UNION SELECT up.id, c.referrer FROM up JOIN customers AS c ON c.id = up.referrer)
    TABLE up;
CREATE VIEW joined AS SELECT * FROM lines JOIN events USING (order_id);
CREATE MATERIALIZED VIEW ranking WITH (fillfactor = 90, toast.autovacuum_enabled = false) AS SELECT id, name, total FROM totals;
CREATE MATERIALIZED VIEW podium AS SELECT id FROM ranking ORDER BY total DESC LIMIT 3;
CREATE MATERIALIZED VIEW unfilled AS SELECT found, zone FROM "Back; Office"."Gift ""Cards"" $step$" WITH NO DATA;
CREATE UNIQUE INDEX ranked ON ranking (id);
ALTER MATERIALIZED VIEW ranking ALTER name SET STORAGE EXTERNAL, CLUSTER ON ranked;
ALTER VIEW big_orders ALTER total SET DEFAULT 11;
CREATE RULE rename AS ON UPDATE TO totals DO INSTEAD (UPDATE customers SET name = NEW.name WHERE id = OLD.id; NOTIFY renamed);
CREATE RULE keep AS ON DELETE TO refunds WHERE OLD.order_id = 1 DO INSTEAD NOTHING;
ALTER TABLE refunds DISABLE RULE keep;

CREATE FUNCTION top() RETURNS SETOF totals LANGUAGE sql AS 'SELECT * FROM public.totals ORDER BY total DESC LIMIT 1';
CREATE FUNCTION count_orders(customer bigint) RETURNS bigint LANGUAGE sql
    BEGIN ATOMIC SELECT 1; SELECT count(id) FROM orders WHERE customer_id = customer; END;
CREATE VIEW counted AS SELECT count_orders(1);
CREATE FUNCTION balance(customer integer) RETURNS numeric LANGUAGE plpgsql
    AS 'BEGIN RETURN (SELECT sum(total) FROM orders WHERE customer_id = customer); END';

-- Triggers. Each firing is counted in the sequence fired.
CREATE SEQUENCE fired MINVALUE 0;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM nextval('public.fired');
    IF TG_LEVEL = 'ROW' AND TG_WHEN = 'BEFORE' AND TG_TABLE_NAME = 'orders' THEN
        NEW.touched := NEW.touched + (NEW.id > 0)::int;
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION redirect() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.order_id := abs(NEW.order_id); RETURN NEW; END';
CREATE TRIGGER on_any BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER on_statement AFTER UPDATE ON lines EXECUTE FUNCTION touch();
CREATE TRIGGER on_move AFTER UPDATE OF customer_id ON orders FOR EACH ROW WHEN (OLD.customer_id <> NEW.customer_id) EXECUTE FUNCTION touch();
CREATE CONSTRAINT TRIGGER at_commit AFTER UPDATE OF id ON customers DEFERRABLE FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER on_event AFTER UPDATE OF order_id ON events FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER instead INSTEAD OF DELETE ON totals FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER "über alles" BEFORE INSERT ON lines FOR EACH ROW EXECUTE FUNCTION redirect();
ALTER TABLE orders ENABLE ALWAYS TRIGGER on_any, ENABLE REPLICA TRIGGER on_move;
ALTER TABLE events_odd DISABLE TRIGGER on_event;

ALTER TABLE "Back; Office"."Gift ""Cards"" $step$" ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON "Back; Office"."Gift ""Cards"" $step$" AS RESTRICTIVE FOR UPDATE TO clerk, packer
    USING (zone > 0) WITH CHECK (loop IN (SELECT id FROM totals));
CREATE POLICY everyone ON refunds USING (customer_id IN (SELECT id FROM customers));

GRANT SELECT (id, name), UPDATE (referrer) ON customers TO clerk;
GRANT SELECT ON totals TO packer WITH GRANT OPTION;
GRANT INSERT (customer_id) ON big_orders TO PUBLIC;
GRANT SELECT ON ranking TO clerk;
REVOKE DELETE ON joined FROM shop;
REVOKE EXECUTE ON FUNCTION top FROM PUBLIC;
GRANT EXECUTE ON FUNCTION top TO clerk;
SET ROLE packer;
GRANT SELECT ON totals TO clerk;
RESET ROLE;
ALTER VIEW "Back; Office".best OWNER TO packer;
ALTER STATISTICS "Back; Office".together OWNER TO packer;
-- No view that exists has these, and none may get them.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO clerk;

COMMENT ON COLUMN orders.id IS E'It''s \\ the\nkey; $sql$';
COMMENT ON COLUMN events_1.order_id IS 'a partition''s';
COMMENT ON COLUMN totals.total IS 'a view''s';
COMMENT ON CONSTRAINT "orders' key" ON orders IS 'the constraint';
COMMENT ON INDEX "orders' key" IS 'its index';
COMMENT ON INDEX own_index IS 'a partition''s';
COMMENT ON CONSTRAINT positive ON orders IS 'a "check"';
COMMENT ON CONSTRAINT orders_customer_id_fkey ON orders IS 'a foreign key';
COMMENT ON CONSTRAINT events_order_id_fkey ON events IS 'of a partitioned table';
COMMENT ON CONSTRAINT own_reference ON events_even IS 'of a partition';
COMMENT ON VIEW totals IS 'a view';
COMMENT ON MATERIALIZED VIEW ranking IS 'a materialized view';
COMMENT ON RULE rename ON totals IS 'a rule';
COMMENT ON TRIGGER on_event ON events IS 'a trigger';
COMMENT ON POLICY everyone ON refunds IS 'a policy';
COMMENT ON STATISTICS "Back; Office".together IS 'statistics';
COMMENT ON FUNCTION top IS 'a function';

DO $$
BEGIN
    IF current_setting('server_version_num')::int >= 150000 THEN
        EXECUTE 'CREATE PUBLICATION some_flags FOR TABLE flags (target_id, target_type) WHERE (target_id > 5) WITH (publish = insert)';
    END IF;
    IF current_setting('server_version_num')::int >= 180000 THEN
        ALTER TABLE orders RENAME CONSTRAINT orders_customer_id_not_null TO has_customer;
        COMMENT ON CONSTRAINT has_customer ON orders IS 'a name for NOT NULL';
        EXECUTE 'ALTER TABLE lines ADD label text GENERATED ALWAYS AS (order_id::text) VIRTUAL';
    END IF;
END $$;
