-- The planner support function, and the functions that rewritten filters and COPY call.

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

CREATE FUNCTION @extschema@.sequencer_local_time(at date) RETURNS timestamp
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_local_time_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_local_time(date) IS
    'planner support: a cast that gives infinity on overflow';

CREATE FUNCTION @extschema@.sequencer_range_bound(
    times tstzrange,
    upper boolean
) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_range_bound_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_range_bound(tstzrange, boolean) IS
    'planner support: the last or first time in a range, or NULL';

CREATE FUNCTION @extschema@.sequencer_zone_bound(
    at timestamp,
    upper boolean,
    inclusive boolean,
    zone text
) RETURNS timestamptz
    STABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_zone_bound_of_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_zone_bound(timestamp, boolean, boolean, text) IS
    'planner support: a limit on the instants whose local times meet a limit';

CREATE FUNCTION @extschema@.sequencer_zone_bound(
    at timestamptz,
    upper boolean,
    inclusive boolean,
    zone text
) RETURNS timestamp
    STABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_zone_bound_of_instant_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_zone_bound(timestamptz, boolean, boolean, text) IS
    'planner support: a limit on the local times whose instants meet a limit';

CREATE FUNCTION @extschema@.sequencer_trunc_bound(
    at timestamp,
    upper boolean,
    inclusive boolean,
    unit text
) RETURNS timestamp
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_trunc_bound_of_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_trunc_bound(timestamp, boolean, boolean, text) IS
    'planner support: a limit on the times that meet a limit once truncated';

CREATE FUNCTION @extschema@.sequencer_trunc_bound(
    at timestamptz,
    upper boolean,
    inclusive boolean,
    unit text,
    zone text
) RETURNS timestamptz
    STABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_trunc_bound_of_instant_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_trunc_bound(timestamptz, boolean, boolean, text, text) IS
    'planner support: a limit on the times that meet a limit once truncated';

CREATE FUNCTION @extschema@.sequencer_per_branch(condition boolean) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_per_branch_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_per_branch(boolean) IS
    'planner support: a condition to rewrite for each branch of a UNION ALL';

-- COPY calls this wrapper in place of any volatile function with SUPPORT sequencer_time_support.

CREATE FUNCTION @extschema@.sequencer_copy_default(internal) RETURNS "any"
    STABLE STRICT PARALLEL UNSAFE COST 100
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_copy_default_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_copy_default(internal) IS
    'planner support: a call of a generator that lets COPY batch its inserts';
