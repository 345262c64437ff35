-- The mark, the claim, the book of leases, and watching and mending the Snowflake generator.

-- With this INCREMENT and MAXVALUE, nextval always fails, so USAGE on a sequence changes nothing.
CREATE SEQUENCE @extschema@.sequencer_mark
    INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806 START 0;
COMMENT ON SEQUENCE @extschema@.sequencer_mark IS
    'a bound on the time of every Snowflake ID issued in this database';

-- Dumps carry it, so whoever dumps must read it and whoever restores must write it.
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_mark'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_mark TO pg_database_owner;

CREATE FUNCTION @extschema@.sequencer_advance(at timestamptz) RETURNS void
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_advance_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_advance(timestamptz) IS
    'makes all later Snowflake IDs come after this time';

CREATE FUNCTION @extschema@.sequencer_retreat() RETURNS void
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_retreat_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_retreat() IS
    'takes back a sequencer_advance into the future';

CREATE FUNCTION @extschema@.sequencer_reset_clock() RETURNS void
    VOLATILE STRICT PARALLEL UNSAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_reset_clock_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_reset_clock() IS
    'recovers from a clock that was ahead, at the risk of repeating IDs';

CREATE FUNCTION @extschema@.sequencer_status(
    OUT node_id integer,
    OUT clock_policy text,
    OUT clock_behind interval,
    OUT durable_until timestamptz,
    OUT issued bigint,
    OUT exhaustion_waits bigint,
    OUT rollback_waits bigint,
    OUT clock_errors bigint,
    OUT last_rollback_at timestamptz
)
    VOLATILE STRICT PARALLEL RESTRICTED
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_status_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_status() IS 'implements the view sequencer_status';

CREATE VIEW @extschema@.sequencer_status AS SELECT * FROM @extschema@.sequencer_status();
COMMENT ON VIEW @extschema@.sequencer_status IS 'the state of the Snowflake generator';
GRANT SELECT ON @extschema@.sequencer_status TO PUBLIC;

CREATE FUNCTION @extschema@.sequencer_workers(OUT slot integer, OUT pid integer, OUT issued bigint)
    RETURNS SETOF record
    VOLATILE STRICT PARALLEL RESTRICTED ROWS 32
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_workers_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_workers() IS 'implements the view sequencer_workers';

CREATE VIEW @extschema@.sequencer_workers AS SELECT * FROM @extschema@.sequencer_workers();
COMMENT ON VIEW @extschema@.sequencer_workers IS 'the backends that hold a slot';
GRANT SELECT ON @extschema@.sequencer_workers TO PUBLIC;

-- The book of leases and the claim are defined, dumped and granted as the mark is.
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
