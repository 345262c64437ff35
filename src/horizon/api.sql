-- snowflake_horizon(), which tells a poller how far it can safely read.

-- PARALLEL RESTRICTED, since a parallel worker would compute a different horizon from the leader's.
CREATE FUNCTION @extschema@.snowflake_horizon(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    STABLE STRICT PARALLEL RESTRICTED SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_horizon_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_horizon(@extschema@.snowflake_layout) IS
    'an ID below which no row generated on this node can still appear';
