-- What the planner puts in place of a filter on an ID's time.

CREATE FUNCTION @extschema@.sequencer_time_support(internal) RETURNS internal
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_time_support_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_time_support(internal) IS
    'planner support: loads the library';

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

CREATE FUNCTION @extschema@.sequencer_uuid_bound(
    at timestamptz,
    upper boolean,
    inclusive boolean,
    version_7 boolean
) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_uuid_bound_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_uuid_bound(timestamptz, boolean, boolean, boolean) IS
    'planner support: the last or first value on one side of a time, or NULL';

CREATE FUNCTION @extschema@.sequencer_instant(at date) RETURNS timestamptz
    STABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_instant_of_date_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_instant(date) IS
    'planner support: a cast that gives infinity on overflow';

CREATE FUNCTION @extschema@.sequencer_instant(at timestamp) RETURNS timestamptz
    STABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_instant_of_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_instant(timestamp) IS
    'planner support: a cast that gives infinity on overflow';
