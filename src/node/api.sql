-- The sequences that store the mark, the book of leases, the claim and the half, and the functions
-- that take over the claim and show which node this server is.

-- With this INCREMENT and MAXVALUE, nextval always fails, so USAGE on a sequence changes nothing.
CREATE SEQUENCE @extschema@.sequencer_mark
    INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806 START 0;
COMMENT ON SEQUENCE @extschema@.sequencer_mark IS
    'a bound on the time of every Snowflake ID issued in this database';

-- Dumps include the mark, so whoever dumps needs to read it, and whoever restores to write it.
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_mark'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_mark TO pg_database_owner;

-- The book of leases, the claim and the half are defined, dumped and granted as the mark is.
CREATE SEQUENCE @extschema@.sequencer_leases
    INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806 START 0;
COMMENT ON SEQUENCE @extschema@.sequencer_leases IS
    'how many leases this database has granted for a term and the next';
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_leases'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_leases TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_leases TO pg_database_owner;

CREATE SEQUENCE @extschema@.sequencer_claim
    INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806 START 0;
COMMENT ON SEQUENCE @extschema@.sequencer_claim IS
    'the node ID that this database last generated under, and the server that did';
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_claim'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_claim TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_claim TO pg_database_owner;

CREATE SEQUENCE @extschema@.sequencer_half
    INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806 START 0;
SELECT pg_catalog.setval('@extschema@.sequencer_half'::regclass, 0::bigint);
COMMENT ON SEQUENCE @extschema@.sequencer_half IS
    'which half of its node''s IDs this database uses, and the server that chose it';
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_half'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_half TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_half TO pg_database_owner;

CREATE FUNCTION @extschema@.sequencer_claim() RETURNS void
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_claim_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_claim() IS
    'takes over the node ID from a server that has stopped';

CREATE FUNCTION @extschema@.sequencer_node(
    OUT node_id integer,
    OUT source text,
    OUT server text,
    OUT is_copy boolean
)
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_node_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_node() IS 'implements the view sequencer_node';

CREATE VIEW @extschema@.sequencer_node AS SELECT * FROM @extschema@.sequencer_node();
COMMENT ON VIEW @extschema@.sequencer_node IS 'which node this server is, and whether it is a copy';
GRANT SELECT ON @extschema@.sequencer_node TO PUBLIC;
