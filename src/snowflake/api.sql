-- Generating, decoding and building Snowflake IDs, and monitoring and administering the generator.

CREATE FUNCTION @extschema@.snowflake_nextval(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_nextval(@extschema@.snowflake_layout) IS
    'a new Snowflake ID';

-- An alias of snowflake_nextval, which schema tools do not mistake for a serial's default.
CREATE FUNCTION @extschema@.snowflake_generate(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_generate(@extschema@.snowflake_layout) IS
    'a new Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_generate_ordered(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_generate_ordered_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_generate_ordered(@extschema@.snowflake_layout) IS
    'a new Snowflake ID, rising across backends';

CREATE FUNCTION @extschema@.snowflake_series(
    count bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS SETOF bigint
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_series_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_series(bigint, @extschema@.snowflake_layout) IS
    'that many new Snowflake IDs';

CREATE FUNCTION @extschema@.snowflake_timestamp(
    id bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS
    'the time in a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_node(
    id bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_node_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_node(bigint, @extschema@.snowflake_layout) IS
    'the node ID in a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_slot(
    id bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_slot_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_slot(bigint, @extschema@.snowflake_layout) IS
    'the slot in a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_worker(
    id bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_worker_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_worker(bigint, @extschema@.snowflake_layout) IS
    'the node ID and slot, as one number, in a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_sequence(
    id bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_sequence_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout) IS
    'the sequence number in a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT created_at timestamptz,
    OUT node integer,
    OUT slot integer,
    OUT worker integer,
    OUT sequence integer
)
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_decode_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS
    'all the parts of a Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_make(
    at timestamptz,
    node integer,
    slot integer,
    sequence integer,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_make_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_make(timestamptz, integer, integer, integer, @extschema@.snowflake_layout) IS
    'the Snowflake ID with these parts';

CREATE FUNCTION @extschema@.snowflake_backfill(
    at timestamptz,
    node integer,
    n bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_backfill_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_backfill(timestamptz, integer, bigint, @extschema@.snowflake_layout) IS
    'the nth Snowflake ID of a tick and node';

CREATE FUNCTION @extschema@.snowflake_min(
    at timestamptz,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_min_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_min(timestamptz, @extschema@.snowflake_layout) IS
    'the first Snowflake ID of a tick';

CREATE FUNCTION @extschema@.snowflake_max(
    at timestamptz,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_max_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_max(timestamptz, @extschema@.snowflake_layout) IS
    'the last Snowflake ID of a tick';

CREATE FUNCTION @extschema@.sequencer_snowflake_bound(
    at timestamptz,
    upper boolean,
    inclusive boolean,
    negative boolean,
    layout @extschema@.snowflake_layout
) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_snowflake_bound_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_snowflake_bound(timestamptz, boolean, boolean, boolean, @extschema@.snowflake_layout) IS
    'planner support: the last or first ID on one side of a time, or NULL';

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
