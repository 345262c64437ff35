-- What time filters need for every kind of ID.

CREATE FUNCTION @extschema@.sequencer_time_support(internal) RETURNS internal
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_time_support_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_time_support(internal) IS
    'planner support: loads the library';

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
