-- Choosing an ID scheme, and stress-testing it in a simulation.

CREATE FUNCTION @extschema@.sequencer_advise(
    requirements jsonb DEFAULT '{}',
    OUT rank integer,
    OUT scheme text,
    OUT fits boolean,
    OUT layout @extschema@.snowflake_layout,
    OUT column_sql text,
    OUT reasons text[]
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL RESTRICTED ROWS 6
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_advise_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_advise(jsonb) IS
    'ranks the ID schemes against requirements';

CREATE FUNCTION @extschema@.sequencer_stress(
    plan jsonb DEFAULT '{}',
    OUT scenario text,
    OUT ids bigint,
    OUT duplicates bigint,
    OUT refused bigint,
    OUT longest_wait_ms float8,
    OUT worst_disorder_ms float8,
    OUT hottest_shard_share float8,
    OUT verdict text,
    OUT note text
) RETURNS SETOF record
    STABLE STRICT PARALLEL SAFE ROWS 8
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_stress_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_stress(jsonb) IS
    'runs an ID scheme through simulated load and faults';
