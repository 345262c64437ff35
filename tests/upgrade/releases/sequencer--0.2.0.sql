-- The type snowflake_layout.
--
-- These scripts run as a superuser in a schema that others may write to, so that schema is taken
-- off the search path, and the extension's objects are named with it.

SET LOCAL search_path = pg_catalog, pg_temp;

CREATE TYPE @extschema@.snowflake_layout;

CREATE FUNCTION @extschema@.snowflake_layout_in(cstring) RETURNS @extschema@.snowflake_layout
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_in_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_layout_in(cstring) IS 'I/O';

CREATE FUNCTION @extschema@.snowflake_layout_out(@extschema@.snowflake_layout) RETURNS cstring
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_out_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_layout_out(@extschema@.snowflake_layout) IS 'I/O';

CREATE FUNCTION @extschema@.snowflake_layout_recv(internal) RETURNS @extschema@.snowflake_layout
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_recv_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_layout_recv(internal) IS 'I/O';

CREATE FUNCTION @extschema@.snowflake_layout_send(@extschema@.snowflake_layout) RETURNS bytea
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_send_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_layout_send(@extschema@.snowflake_layout) IS 'I/O';

CREATE TYPE @extschema@.snowflake_layout (
    INPUT = @extschema@.snowflake_layout_in,
    OUTPUT = @extschema@.snowflake_layout_out,
    RECEIVE = @extschema@.snowflake_layout_recv,
    SEND = @extschema@.snowflake_layout_send,
    LIKE = pg_catalog.uuid
);
COMMENT ON TYPE @extschema@.snowflake_layout IS 'the fields of a Snowflake ID';

-- For drivers that send strings as text. Overloads that take text would capture literals.
CREATE CAST (pg_catalog.text AS @extschema@.snowflake_layout) WITH INOUT AS IMPLICIT;
CREATE CAST (pg_catalog.varchar AS @extschema@.snowflake_layout) WITH INOUT AS IMPLICIT;

-- Equal layouts have the same 16 bytes, so uuid's functions compare them.
CREATE FUNCTION @extschema@.snowflake_layout_eq(
    @extschema@.snowflake_layout,
    @extschema@.snowflake_layout
) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_eq';
COMMENT ON FUNCTION @extschema@.snowflake_layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'implements =';
CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout, FUNCTION = @extschema@.snowflake_layout_eq,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>),
    RESTRICT = pg_catalog.eqsel, JOIN = pg_catalog.eqjoinsel, HASHES
);

CREATE FUNCTION @extschema@.snowflake_layout_ne(
    @extschema@.snowflake_layout,
    @extschema@.snowflake_layout
) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_ne';
COMMENT ON FUNCTION @extschema@.snowflake_layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS
    'implements <>';
CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout, FUNCTION = @extschema@.snowflake_layout_ne,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=),
    RESTRICT = pg_catalog.neqsel, JOIN = pg_catalog.neqjoinsel
);

CREATE FUNCTION @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_hash';
COMMENT ON FUNCTION @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout) IS 'hash';

CREATE OPERATOR CLASS @extschema@.snowflake_layout_ops
    DEFAULT FOR TYPE @extschema@.snowflake_layout USING hash AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 @extschema@.snowflake_layout_hash(@extschema@.snowflake_layout);

CREATE FUNCTION @extschema@.snowflake_capacity(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT nodes bigint,
    OUT slots bigint,
    OUT ids_per_second bigint,
    OUT starts_at timestamptz,
    OUT expires_at timestamptz,
    OUT js_safe boolean
)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_capacity_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_capacity(@extschema@.snowflake_layout) IS
    'what a layout has room for';

CREATE FUNCTION @extschema@.snowflake_layouts(
    OUT name text,
    OUT layout @extschema@.snowflake_layout
) RETURNS SETOF record
    IMMUTABLE STRICT PARALLEL SAFE ROWS 12
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layouts_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_layouts() IS 'implements the view snowflake_layouts';

CREATE VIEW @extschema@.snowflake_layouts AS
    SELECT * FROM @extschema@.snowflake_layouts() AS preset, @extschema@.snowflake_capacity(preset.layout);
COMMENT ON VIEW @extschema@.snowflake_layouts IS 'the preset layouts';
GRANT SELECT ON @extschema@.snowflake_layouts TO PUBLIC;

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

-- What COPY calls in place of any volatile function that has SUPPORT sequencer_time_support.

CREATE FUNCTION @extschema@.sequencer_copy_default(internal) RETURNS "any"
    STABLE STRICT PARALLEL UNSAFE COST 100
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_copy_default_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_copy_default(internal) IS
    'planner support: a call of a generator that lets COPY batch its inserts';

-- Generating, decoding and making Snowflake IDs.

CREATE FUNCTION @extschema@.snowflake_nextval(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_nextval(@extschema@.snowflake_layout) IS
    'a new Snowflake ID';

-- The same, under a name that schema tools do not take for a serial's default.
CREATE FUNCTION @extschema@.snowflake_generate(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_generate(@extschema@.snowflake_layout) IS
    'a new Snowflake ID';

CREATE FUNCTION @extschema@.snowflake_series(
    count bigint,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS SETOF bigint
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_series_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_series(bigint, @extschema@.snowflake_layout) IS
    'that many new Snowflake IDs';

-- Restricted, since a parallel worker would find a horizon of its own.
CREATE FUNCTION @extschema@.snowflake_horizon(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    STABLE STRICT PARALLEL RESTRICTED SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_horizon_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_horizon(@extschema@.snowflake_layout) IS
    'an ID below which no row generated on this node can still appear';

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

-- The mark, the claim, the book of leases, and watching and mending the Snowflake generator.

CREATE SEQUENCE @extschema@.sequencer_mark MINVALUE 0 START 0;
COMMENT ON SEQUENCE @extschema@.sequencer_mark IS
    'a bound on the time of every Snowflake ID issued in this database';

-- Dumps carry it, so whoever dumps must read it and whoever restores must write it.
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_mark'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_mark TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_mark TO pg_database_owner, @extowner@;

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

-- The book of leases and the claim are dumped and granted as the mark is. Only a new book is 0, so
-- one that is restarted leaves a gap.
CREATE SEQUENCE @extschema@.sequencer_leases MINVALUE 0 START 1;
SELECT pg_catalog.setval('@extschema@.sequencer_leases'::regclass, 0::bigint, false);
COMMENT ON SEQUENCE @extschema@.sequencer_leases IS
    'how many leases this database has granted for a term and the next';
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_leases'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_leases TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_leases TO pg_database_owner, @extowner@;

CREATE SEQUENCE @extschema@.sequencer_claim MINVALUE 0 START 0;
COMMENT ON SEQUENCE @extschema@.sequencer_claim IS
    'the node ID that this database last generated under, and the server that did';
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_claim'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_claim TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_claim TO pg_database_owner, @extowner@;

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

-- Leasing a worker number.

-- It is a set of one row, or "(snowflake_lease()).*" would take each column from another lease.
CREATE FUNCTION @extschema@.snowflake_lease(
    next boolean DEFAULT false,
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT node integer,
    OUT slot integer,
    OUT starts_at timestamptz,
    OUT expires_at timestamptz
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL UNSAFE ROWS 1
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_lease_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_lease(boolean, @extschema@.snowflake_layout) IS
    'a worker number that nobody else gets for this term, or for the next';
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_lease(boolean, @extschema@.snowflake_layout) FROM PUBLIC;
-- With no grant option: a dump would pass grants on as that role, which only a superuser can become.
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_lease(boolean, @extschema@.snowflake_layout)
    TO pg_database_owner;

-- The type ulid: a uuid's 16 bytes, written differently.

CREATE TYPE @extschema@.ulid;

CREATE FUNCTION @extschema@.ulid_in(cstring) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_in_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_in(cstring) IS 'I/O';

CREATE FUNCTION @extschema@.ulid_out(@extschema@.ulid) RETURNS cstring
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_out_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_out(@extschema@.ulid) IS 'I/O';

CREATE FUNCTION @extschema@.ulid_recv(internal) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_recv';
COMMENT ON FUNCTION @extschema@.ulid_recv(internal) IS 'I/O';

CREATE FUNCTION @extschema@.ulid_send(@extschema@.ulid) RETURNS bytea
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_send';
COMMENT ON FUNCTION @extschema@.ulid_send(@extschema@.ulid) IS 'I/O';

CREATE TYPE @extschema@.ulid (
    INPUT = @extschema@.ulid_in,
    OUTPUT = @extschema@.ulid_out,
    RECEIVE = @extschema@.ulid_recv,
    SEND = @extschema@.ulid_send,
    LIKE = pg_catalog.uuid
);
COMMENT ON TYPE @extschema@.ulid IS 'a 128-bit ID that sorts by time';

CREATE FUNCTION @extschema@.ulid_from_bytea(bytea) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_from_bytea_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_from_bytea(bytea) IS 'converts 16 bytes to ulid';

-- The only implicit cast, since a second would make operators ambiguous. It lets two values
-- compare, as uuids, when this schema is off the search path.
CREATE CAST (@extschema@.ulid AS uuid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (uuid AS @extschema@.ulid) WITHOUT FUNCTION AS ASSIGNMENT;
CREATE CAST (@extschema@.ulid AS bytea) WITH FUNCTION @extschema@.ulid_send(@extschema@.ulid);
CREATE CAST (bytea AS @extschema@.ulid) WITH FUNCTION @extschema@.ulid_from_bytea(bytea);
CREATE CAST (pg_catalog.text AS @extschema@.ulid) WITH INOUT AS ASSIGNMENT;
CREATE CAST (pg_catalog.varchar AS @extschema@.ulid) WITH INOUT AS ASSIGNMENT;

-- Comparing a ulid with a ulid or a uuid, by uuid's own functions.

CREATE FUNCTION @extschema@.ulid_uuid_support(internal) RETURNS internal
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_time_support_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_uuid_support(internal) IS
    'planner support: restates a comparison for the indexes and partitions of uuid';

CREATE FUNCTION @extschema@.ulid_cmp(@extschema@.ulid, @extschema@.ulid) RETURNS integer
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_cmp';
COMMENT ON FUNCTION @extschema@.ulid_cmp(@extschema@.ulid, @extschema@.ulid) IS
    'less-equal-greater';

CREATE FUNCTION @extschema@.ulid_eq(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_eq';
COMMENT ON FUNCTION @extschema@.ulid_eq(@extschema@.ulid, @extschema@.ulid) IS 'implements =';
CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_eq,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>),
    RESTRICT = pg_catalog.eqsel, JOIN = pg_catalog.eqjoinsel, HASHES, MERGES
);

CREATE FUNCTION @extschema@.ulid_ne(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_ne';
COMMENT ON FUNCTION @extschema@.ulid_ne(@extschema@.ulid, @extschema@.ulid) IS 'implements <>';
CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_ne,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=),
    RESTRICT = pg_catalog.neqsel, JOIN = pg_catalog.neqjoinsel
);

CREATE FUNCTION @extschema@.ulid_lt(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_lt';
COMMENT ON FUNCTION @extschema@.ulid_lt(@extschema@.ulid, @extschema@.ulid) IS 'implements <';
CREATE OPERATOR @extschema@.< (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_lt,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=),
    RESTRICT = pg_catalog.scalarltsel, JOIN = pg_catalog.scalarltjoinsel
);

CREATE FUNCTION @extschema@.ulid_le(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_le';
COMMENT ON FUNCTION @extschema@.ulid_le(@extschema@.ulid, @extschema@.ulid) IS 'implements <=';
CREATE OPERATOR @extschema@.<= (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_le,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>),
    RESTRICT = pg_catalog.scalarlesel, JOIN = pg_catalog.scalarlejoinsel
);

CREATE FUNCTION @extschema@.ulid_gt(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_gt';
COMMENT ON FUNCTION @extschema@.ulid_gt(@extschema@.ulid, @extschema@.ulid) IS 'implements >';
CREATE OPERATOR @extschema@.> (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_gt,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=),
    RESTRICT = pg_catalog.scalargtsel, JOIN = pg_catalog.scalargtjoinsel
);

CREATE FUNCTION @extschema@.ulid_ge(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_ge';
COMMENT ON FUNCTION @extschema@.ulid_ge(@extschema@.ulid, @extschema@.ulid) IS 'implements >=';
CREATE OPERATOR @extschema@.>= (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_ge,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<),
    RESTRICT = pg_catalog.scalargesel, JOIN = pg_catalog.scalargejoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_cmp(@extschema@.ulid, uuid) RETURNS integer
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_cmp';
COMMENT ON FUNCTION @extschema@.ulid_uuid_cmp(@extschema@.ulid, uuid) IS 'less-equal-greater';

CREATE FUNCTION @extschema@.ulid_uuid_eq(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_eq';
COMMENT ON FUNCTION @extschema@.ulid_uuid_eq(@extschema@.ulid, uuid) IS 'implements =';
CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_eq,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>),
    RESTRICT = pg_catalog.eqsel, JOIN = pg_catalog.eqjoinsel, HASHES, MERGES
);

CREATE FUNCTION @extschema@.ulid_uuid_ne(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_ne';
COMMENT ON FUNCTION @extschema@.ulid_uuid_ne(@extschema@.ulid, uuid) IS 'implements <>';
CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_ne,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=),
    RESTRICT = pg_catalog.neqsel, JOIN = pg_catalog.neqjoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_lt(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_lt';
COMMENT ON FUNCTION @extschema@.ulid_uuid_lt(@extschema@.ulid, uuid) IS 'implements <';
CREATE OPERATOR @extschema@.< (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_lt,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=),
    RESTRICT = pg_catalog.scalarltsel, JOIN = pg_catalog.scalarltjoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_le(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_le';
COMMENT ON FUNCTION @extschema@.ulid_uuid_le(@extschema@.ulid, uuid) IS 'implements <=';
CREATE OPERATOR @extschema@.<= (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_le,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>),
    RESTRICT = pg_catalog.scalarlesel, JOIN = pg_catalog.scalarlejoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_gt(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_gt';
COMMENT ON FUNCTION @extschema@.ulid_uuid_gt(@extschema@.ulid, uuid) IS 'implements >';
CREATE OPERATOR @extschema@.> (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_gt,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=),
    RESTRICT = pg_catalog.scalargtsel, JOIN = pg_catalog.scalargtjoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_ge(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_ge';
COMMENT ON FUNCTION @extschema@.ulid_uuid_ge(@extschema@.ulid, uuid) IS 'implements >=';
CREATE OPERATOR @extschema@.>= (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_ge,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<),
    RESTRICT = pg_catalog.scalargesel, JOIN = pg_catalog.scalargejoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_cmp(uuid, @extschema@.ulid) RETURNS integer
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_cmp';
COMMENT ON FUNCTION @extschema@.uuid_ulid_cmp(uuid, @extschema@.ulid) IS 'less-equal-greater';

CREATE FUNCTION @extschema@.uuid_ulid_eq(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_eq';
COMMENT ON FUNCTION @extschema@.uuid_ulid_eq(uuid, @extschema@.ulid) IS 'implements =';
CREATE OPERATOR @extschema@.= (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_eq,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>),
    RESTRICT = pg_catalog.eqsel, JOIN = pg_catalog.eqjoinsel, HASHES, MERGES
);

CREATE FUNCTION @extschema@.uuid_ulid_ne(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_ne';
COMMENT ON FUNCTION @extschema@.uuid_ulid_ne(uuid, @extschema@.ulid) IS 'implements <>';
CREATE OPERATOR @extschema@.<> (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_ne,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=),
    RESTRICT = pg_catalog.neqsel, JOIN = pg_catalog.neqjoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_lt(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_lt';
COMMENT ON FUNCTION @extschema@.uuid_ulid_lt(uuid, @extschema@.ulid) IS 'implements <';
CREATE OPERATOR @extschema@.< (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_lt,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=),
    RESTRICT = pg_catalog.scalarltsel, JOIN = pg_catalog.scalarltjoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_le(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_le';
COMMENT ON FUNCTION @extschema@.uuid_ulid_le(uuid, @extschema@.ulid) IS 'implements <=';
CREATE OPERATOR @extschema@.<= (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_le,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>),
    RESTRICT = pg_catalog.scalarlesel, JOIN = pg_catalog.scalarlejoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_gt(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_gt';
COMMENT ON FUNCTION @extschema@.uuid_ulid_gt(uuid, @extschema@.ulid) IS 'implements >';
CREATE OPERATOR @extschema@.> (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_gt,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=),
    RESTRICT = pg_catalog.scalargtsel, JOIN = pg_catalog.scalargtjoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_ge(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_ge';
COMMENT ON FUNCTION @extschema@.uuid_ulid_ge(uuid, @extschema@.ulid) IS 'implements >=';
CREATE OPERATOR @extschema@.>= (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_ge,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<),
    RESTRICT = pg_catalog.scalargesel, JOIN = pg_catalog.scalargejoinsel
);

CREATE FUNCTION @extschema@.ulid_smaller(@extschema@.ulid, @extschema@.ulid)
    RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_smaller_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_smaller(@extschema@.ulid, @extschema@.ulid) IS
    'smaller of two';
CREATE AGGREGATE @extschema@.min(@extschema@.ulid) (
    SFUNC = @extschema@.ulid_smaller, STYPE = @extschema@.ulid, COMBINEFUNC = @extschema@.ulid_smaller,
    SORTOP = OPERATOR(@extschema@.<), PARALLEL = SAFE
);
COMMENT ON AGGREGATE @extschema@.min(@extschema@.ulid) IS 'minimum value of all ulid input values';

CREATE FUNCTION @extschema@.ulid_larger(@extschema@.ulid, @extschema@.ulid) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_larger_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_larger(@extschema@.ulid, @extschema@.ulid) IS 'larger of two';
CREATE AGGREGATE @extschema@.max(@extschema@.ulid) (
    SFUNC = @extschema@.ulid_larger, STYPE = @extschema@.ulid, COMBINEFUNC = @extschema@.ulid_larger,
    SORTOP = OPERATOR(@extschema@.>), PARALLEL = SAFE
);
COMMENT ON AGGREGATE @extschema@.max(@extschema@.ulid) IS 'maximum value of all ulid input values';

-- Indexing, sorting and hashing ulid.
--
-- The families also hold uuid's own operators. A uuid parameter or foreign key can then use a ulid
-- index, and so can a comparison made with this schema off the search path.
--
-- BRIN looks its operators up by the type that it stores. Left to itself it stores the column's,
-- which for a domain has none, so its classes store uuid.

CREATE OPERATOR CLASS @extschema@.ulid_ops
    DEFAULT FOR TYPE @extschema@.ulid USING btree AS
    OPERATOR 1 @extschema@.<,
    OPERATOR 2 @extschema@.<=,
    OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=,
    OPERATOR 5 @extschema@.>,
    FUNCTION 1 @extschema@.ulid_cmp(@extschema@.ulid, @extschema@.ulid),
    FUNCTION 2 pg_catalog.uuid_sortsupport(internal),
    FUNCTION 4 pg_catalog.btequalimage(oid);

ALTER OPERATOR FAMILY @extschema@.ulid_ops USING btree ADD
    OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
    OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
    OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
    OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
    FUNCTION 1 @extschema@.ulid_uuid_cmp(@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
    OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
    OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
    OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
    FUNCTION 1 @extschema@.uuid_ulid_cmp(uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 pg_catalog.uuid_cmp(uuid, uuid),
    FUNCTION 2 (uuid, uuid) pg_catalog.uuid_sortsupport(internal);

CREATE FUNCTION @extschema@.ulid_hash(@extschema@.ulid) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_hash';
COMMENT ON FUNCTION @extschema@.ulid_hash(@extschema@.ulid) IS 'hash';

CREATE FUNCTION @extschema@.ulid_hash_extended(@extschema@.ulid, bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_hash_extended';
COMMENT ON FUNCTION @extschema@.ulid_hash_extended(@extschema@.ulid, bigint) IS 'hash';

CREATE OPERATOR CLASS @extschema@.ulid_ops
    DEFAULT FOR TYPE @extschema@.ulid USING hash AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 @extschema@.ulid_hash(@extschema@.ulid),
    FUNCTION 2 @extschema@.ulid_hash_extended(@extschema@.ulid, bigint);

ALTER OPERATOR FAMILY @extschema@.ulid_ops USING hash ADD
    OPERATOR 1 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.= (uuid, uuid),
    FUNCTION 1 pg_catalog.uuid_hash(uuid),
    FUNCTION 2 pg_catalog.uuid_hash_extended(uuid, bigint);

CREATE OPERATOR CLASS @extschema@.ulid_minmax_ops
    DEFAULT FOR TYPE @extschema@.ulid USING brin AS
    OPERATOR 1 @extschema@.<,
    OPERATOR 2 @extschema@.<=,
    OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=,
    OPERATOR 5 @extschema@.>,
    FUNCTION 1 pg_catalog.brin_minmax_opcinfo(internal),
    FUNCTION 2 pg_catalog.brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 pg_catalog.brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 pg_catalog.brin_minmax_union(internal, internal, internal),
    STORAGE uuid;

ALTER OPERATOR FAMILY @extschema@.ulid_minmax_ops USING brin ADD
    OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
    OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
    OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
    OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
    OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
    OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
    OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_minmax_opcinfo(internal),
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_minmax_union(internal, internal, internal);

CREATE OPERATOR CLASS @extschema@.ulid_minmax_multi_ops
    FOR TYPE @extschema@.ulid USING brin AS
    OPERATOR 1 @extschema@.<,
    OPERATOR 2 @extschema@.<=,
    OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=,
    OPERATOR 5 @extschema@.>,
    FUNCTION 1 pg_catalog.brin_minmax_multi_opcinfo(internal),
    FUNCTION 2 pg_catalog.brin_minmax_multi_add_value(internal, internal, internal, internal),
    FUNCTION 3 pg_catalog.brin_minmax_multi_consistent(internal, internal, internal, integer),
    FUNCTION 4 pg_catalog.brin_minmax_multi_union(internal, internal, internal),
    FUNCTION 5 pg_catalog.brin_minmax_multi_options(internal),
    FUNCTION 11 pg_catalog.brin_minmax_multi_distance_uuid(internal, internal),
    STORAGE uuid;

ALTER OPERATOR FAMILY @extschema@.ulid_minmax_multi_ops USING brin ADD
    OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
    OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
    OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
    OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
    OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
    OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
    OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_minmax_multi_opcinfo(internal),
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_minmax_multi_add_value(internal, internal, internal, internal),
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_minmax_multi_consistent(internal, internal, internal, integer),
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_minmax_multi_union(internal, internal, internal),
    FUNCTION 5 (uuid, uuid) pg_catalog.brin_minmax_multi_options(internal),
    FUNCTION 11 (uuid, uuid) pg_catalog.brin_minmax_multi_distance_uuid(internal, internal);

CREATE OPERATOR CLASS @extschema@.ulid_bloom_ops
    FOR TYPE @extschema@.ulid USING brin AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 pg_catalog.brin_bloom_opcinfo(internal),
    FUNCTION 2 pg_catalog.brin_bloom_add_value(internal, internal, internal, internal),
    FUNCTION 3 pg_catalog.brin_bloom_consistent(internal, internal, internal, integer),
    FUNCTION 4 pg_catalog.brin_bloom_union(internal, internal, internal),
    FUNCTION 5 pg_catalog.brin_bloom_options(internal),
    FUNCTION 11 @extschema@.ulid_hash(@extschema@.ulid),
    STORAGE uuid;

ALTER OPERATOR FAMILY @extschema@.ulid_bloom_ops USING brin ADD
    OPERATOR 1 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.= (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_bloom_opcinfo(internal),
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_bloom_add_value(internal, internal, internal, internal),
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_bloom_consistent(internal, internal, internal, integer),
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_bloom_union(internal, internal, internal),
    FUNCTION 5 (uuid, uuid) pg_catalog.brin_bloom_options(internal),
    FUNCTION 11 (uuid, uuid) pg_catalog.uuid_hash(uuid);

-- GiST for ulid, by btree_gist's code for uuid. That extension need not have been created, but a
-- server without its files gets no class.
--
-- btree_gist's own class would take a ulid, but an exclusion constraint needs a class that has
-- ulid's operators.

DO $gist$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_catalog.pg_available_extensions WHERE name = 'btree_gist') THEN
        RETURN;
    END IF;

    CREATE TYPE @extschema@.ulid_gist_key;
    CREATE FUNCTION @extschema@.ulid_gist_key_in(cstring) RETURNS @extschema@.ulid_gist_key
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbtreekey_in';
    COMMENT ON FUNCTION @extschema@.ulid_gist_key_in IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_key_out(@extschema@.ulid_gist_key) RETURNS cstring
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbtreekey_out';
    COMMENT ON FUNCTION @extschema@.ulid_gist_key_out IS 'GiST support';
    CREATE TYPE @extschema@.ulid_gist_key (
        INTERNALLENGTH = 32, INPUT = @extschema@.ulid_gist_key_in, OUTPUT = @extschema@.ulid_gist_key_out
    );
    COMMENT ON TYPE @extschema@.ulid_gist_key IS 'the lowest and highest ulid under a GiST entry';

    CREATE FUNCTION @extschema@.ulid_gist_consistent(internal, @extschema@.ulid, smallint, oid, internal) RETURNS boolean
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_consistent';
    COMMENT ON FUNCTION @extschema@.ulid_gist_consistent IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_union(internal, internal) RETURNS @extschema@.ulid_gist_key
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_union';
    COMMENT ON FUNCTION @extschema@.ulid_gist_union IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_compress(internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_compress';
    COMMENT ON FUNCTION @extschema@.ulid_gist_compress IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_penalty(internal, internal, internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_penalty';
    COMMENT ON FUNCTION @extschema@.ulid_gist_penalty IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_picksplit(internal, internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_picksplit';
    COMMENT ON FUNCTION @extschema@.ulid_gist_picksplit IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_same(@extschema@.ulid_gist_key, @extschema@.ulid_gist_key, internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_same';
    COMMENT ON FUNCTION @extschema@.ulid_gist_same IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_fetch(internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_fetch';
    COMMENT ON FUNCTION @extschema@.ulid_gist_fetch IS 'GiST support';

    CREATE OPERATOR CLASS @extschema@.ulid_ops
        DEFAULT FOR TYPE @extschema@.ulid USING gist AS
        OPERATOR 1 @extschema@.<,
        OPERATOR 2 @extschema@.<=,
        OPERATOR 3 @extschema@.=,
        OPERATOR 4 @extschema@.>=,
        OPERATOR 5 @extschema@.>,
        OPERATOR 6 @extschema@.<>,
        FUNCTION 1 @extschema@.ulid_gist_consistent,
        FUNCTION 2 @extschema@.ulid_gist_union,
        FUNCTION 3 @extschema@.ulid_gist_compress,
        FUNCTION 5 @extschema@.ulid_gist_penalty,
        FUNCTION 6 @extschema@.ulid_gist_picksplit,
        FUNCTION 7 @extschema@.ulid_gist_same,
        FUNCTION 9 @extschema@.ulid_gist_fetch,
        STORAGE @extschema@.ulid_gist_key;

    ALTER OPERATOR FAMILY @extschema@.ulid_ops USING gist ADD
        OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
        OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
        OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
        OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
        OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
        OPERATOR 6 @extschema@.<> (@extschema@.ulid, uuid),
        OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
        OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
        OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
        OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
        OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
        OPERATOR 6 @extschema@.<> (uuid, @extschema@.ulid),
        OPERATOR 1 pg_catalog.< (uuid, uuid),
        OPERATOR 2 pg_catalog.<= (uuid, uuid),
        OPERATOR 3 pg_catalog.= (uuid, uuid),
        OPERATOR 4 pg_catalog.>= (uuid, uuid),
        OPERATOR 5 pg_catalog.> (uuid, uuid),
        OPERATOR 6 pg_catalog.<> (uuid, uuid);

    IF pg_catalog.current_setting('server_version_num')::integer >= 180000 THEN
        CREATE FUNCTION @extschema@.ulid_gist_sortsupport(internal) RETURNS void
            IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_sortsupport';
        COMMENT ON FUNCTION @extschema@.ulid_gist_sortsupport IS 'GiST support';
        CREATE FUNCTION @extschema@.ulid_gist_strategy(integer) RETURNS smallint
            IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gist_translate_cmptype_btree';
        COMMENT ON FUNCTION @extschema@.ulid_gist_strategy IS 'GiST support';
        ALTER OPERATOR FAMILY @extschema@.ulid_ops USING gist ADD
            FUNCTION 11 (@extschema@.ulid, @extschema@.ulid) @extschema@.ulid_gist_sortsupport,
            FUNCTION 12 ("any", "any") @extschema@.ulid_gist_strategy;
    END IF;
END
$gist$;

-- Generating and decoding ULIDs and version 7 UUIDs.

CREATE FUNCTION @extschema@.ulid_generate() RETURNS @extschema@.ulid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_generate_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_generate() IS 'a new ULID, rising within the backend';

CREATE FUNCTION @extschema@.ulid_generate_ordered() RETURNS @extschema@.ulid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_generate_ordered_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_generate_ordered() IS 'a new ULID, rising across the server';

CREATE FUNCTION @extschema@.ulid_generate_at(at timestamptz) RETURNS @extschema@.ulid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_generate_at_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_generate_at(timestamptz) IS 'a random ULID of that time';

CREATE FUNCTION @extschema@.ulid_timestamp(id @extschema@.ulid) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(@extschema@.ulid) IS 'the time in a ULID';

CREATE FUNCTION @extschema@.ulid_min(at timestamptz) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_min_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_min(timestamptz) IS 'the first ULID of a millisecond';

CREATE FUNCTION @extschema@.ulid_max(at timestamptz) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_max_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_max(timestamptz) IS 'the last ULID of a millisecond';

CREATE FUNCTION @extschema@.uuidv7_generate() RETURNS uuid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_generate_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_generate() IS
    'a new version 7 UUID, rising within the backend';

CREATE FUNCTION @extschema@.uuidv7_generate_at(at timestamptz) RETURNS uuid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_generate_at_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_generate_at(timestamptz) IS
    'a random version 7 UUID of that time';

CREATE FUNCTION @extschema@.uuidv7_timestamp(id uuid) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_timestamp(uuid) IS 'the time in a version 7 UUID';

CREATE FUNCTION @extschema@.uuidv7_min(at timestamptz) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_min_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_min(timestamptz) IS
    'the first version 7 UUID of a millisecond';

CREATE FUNCTION @extschema@.uuidv7_max(at timestamptz) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_max_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_max(timestamptz) IS
    'the last version 7 UUID of a millisecond';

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

-- Tickets: IDs that need no clock.

CREATE FUNCTION @extschema@.ticket_create(
    name text,
    stripe bigint DEFAULT 0,
    stripes bigint DEFAULT 1,
    block bigint DEFAULT 1000,
    start bigint DEFAULT 1
) RETURNS regclass
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_create_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_create(text, bigint, bigint, bigint, bigint) IS
    'creates a sequence that issues one stripe of the numbers';

CREATE FUNCTION @extschema@.ticket_reserve(
    ticket regclass,
    OUT first bigint,
    OUT last bigint,
    OUT step bigint
)
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_reserve_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_reserve(regclass) IS
    'a block of values for the caller to hand out';

CREATE FUNCTION @extschema@.ticket_nextval(ticket regclass) RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_nextval(regclass) IS
    'the next value of a block that this backend holds';

-- The same, under a name that schema tools do not take for a serial's default.
CREATE FUNCTION @extschema@.ticket_generate(ticket regclass) RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_generate(regclass) IS
    'the next value of a block that this backend holds';

-- Showing and spreading IDs.

CREATE FUNCTION @extschema@.id_encode(id bigint, alphabet text DEFAULT 'base62') RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_encode_wrapper';
COMMENT ON FUNCTION @extschema@.id_encode(bigint, text) IS 'an ID as text of a fixed width';

CREATE FUNCTION @extschema@.id_decode(encoded text, alphabet text DEFAULT 'base62') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_decode_wrapper';
COMMENT ON FUNCTION @extschema@.id_decode(text, text) IS 'undoes id_encode';

CREATE FUNCTION @extschema@.id_mask(id bigint, key bytea, context text DEFAULT '') RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_mask_wrapper';
COMMENT ON FUNCTION @extschema@.id_mask(bigint, bytea, text) IS 'a token that hides an ID';

CREATE FUNCTION @extschema@.id_unmask(token text, keys bytea[], context text DEFAULT '')
    RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_unmask_wrapper';
COMMENT ON FUNCTION @extschema@.id_unmask(text, bytea[], text) IS 'the ID in a token, or NULL';

CREATE FUNCTION @extschema@.uuid_mask(id uuid, key bytea, context text DEFAULT '') RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuid_mask_wrapper';
COMMENT ON FUNCTION @extschema@.uuid_mask(uuid, bytea, text) IS
    'a token that hides a UUID or ULID';

CREATE FUNCTION @extschema@.uuid_unmask(token text, keys bytea[], context text DEFAULT '') RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuid_unmask_wrapper';
COMMENT ON FUNCTION @extschema@.uuid_unmask(text, bytea[], text) IS
    'the UUID in a token, or NULL';

CREATE FUNCTION @extschema@.id_shard(id bigint, shards bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_shard_wrapper';
COMMENT ON FUNCTION @extschema@.id_shard(bigint, bigint) IS
    'an even, consistent shard number for an ID';

CREATE FUNCTION @extschema@.uuid_shard(id uuid, shards bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'uuid_shard_wrapper';
COMMENT ON FUNCTION @extschema@.uuid_shard(uuid, bigint) IS
    'an even, consistent shard number for a UUID or ULID';

CREATE FUNCTION @extschema@.id_bit_reverse(id bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_bit_reverse_wrapper';
COMMENT ON FUNCTION @extschema@.id_bit_reverse(bigint) IS 'an ID with its low 63 bits reversed';

-- TypeIDs, KSUIDs and NanoIDs.

CREATE FUNCTION @extschema@.id_typeid(prefix text) RETURNS text
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid(text) IS
    'a new TypeID, rising within the backend';

CREATE FUNCTION @extschema@.id_typeid_encode(prefix text, id uuid) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_encode_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_encode(text, uuid) IS
    'a UUID as a TypeID';

CREATE FUNCTION @extschema@.id_typeid_decode(id text, prefix text DEFAULT NULL) RETURNS uuid
    IMMUTABLE PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_decode_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_decode(text, text) IS
    'the UUID in a TypeID';

CREATE FUNCTION @extschema@.id_typeid_prefix(id text) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_prefix_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_prefix(text) IS
    'the prefix of a TypeID';

CREATE FUNCTION @extschema@.id_typeid_is_valid(id text, prefix text DEFAULT NULL) RETURNS boolean
    IMMUTABLE PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_is_valid_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_is_valid(text, text) IS
    'whether text is a TypeID, with that prefix if one is given';

CREATE FUNCTION @extschema@.sequencer_typeid_key(id text, prefix text) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_typeid_key_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_typeid_key(text, text) IS
    'planner support: the UUID in a TypeID with that prefix, or NULL';

CREATE FUNCTION @extschema@.id_ksuid() RETURNS text
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_ksuid_wrapper';
COMMENT ON FUNCTION @extschema@.id_ksuid() IS
    'a new KSUID';

CREATE FUNCTION @extschema@.id_nanoid(
    size integer DEFAULT 21,
    alphabet text DEFAULT 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_'
) RETURNS text
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_nanoid_wrapper';
COMMENT ON FUNCTION @extschema@.id_nanoid(integer, text) IS
    'a new NanoID';

-- Reading IDs that are held as text.

CREATE FUNCTION @extschema@.id_timestamp(id text, format text) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.id_timestamp(text, text) IS
    'the time in an ID of that format';

CREATE FUNCTION @extschema@.id_inspect(
    id text,
    OUT format text,
    OUT created_at timestamptz,
    OUT parts jsonb,
    OUT plausible boolean
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL SAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_inspect_wrapper';
COMMENT ON FUNCTION @extschema@.id_inspect(text) IS
    'every reading of a pasted ID, likeliest first';

-- Adopting keys.

CREATE FUNCTION @extschema@.snowflake_adopt(
    tbl regclass,
    col name,
    dry_run boolean DEFAULT true,
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT step integer,
    OUT statement text,
    OUT lock text,
    OUT rewrites boolean,
    OUT note text
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL UNSAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_adopt_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_adopt(regclass, name, boolean, @extschema@.snowflake_layout) IS
    'moves a serial or identity column to Snowflake IDs';

CREATE FUNCTION @extschema@.snowflake_adopt_schema(
    schemas name[] DEFAULT NULL,
    tables regclass[] DEFAULT NULL,
    also text[] DEFAULT NULL,
    online boolean DEFAULT false,
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT step integer,
    OUT statement text,
    OUT lock text,
    OUT rewrites boolean,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 100
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_adopt_schema_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_adopt_schema(name[], regclass[], text[], boolean, @extschema@.snowflake_layout) IS
    'a plan that moves serial and identity keys to Snowflake IDs';

-- A plan calls these. They are not strict, since a step must never pass in silence.

CREATE FUNCTION @extschema@.snowflake_adopt_begin(
    keys text[],
    also text[],
    online boolean,
    digest text,
    layout @extschema@.snowflake_layout DEFAULT 'default'
) RETURNS void
    VOLATILE PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_adopt_begin_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_adopt_begin(text[], text[], boolean, text, @extschema@.snowflake_layout) IS
    'checks that a plan still holds, and takes its locks';

CREATE FUNCTION @extschema@.snowflake_adopt_lock(relations regclass[]) RETURNS void
    VOLATILE PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_adopt_lock_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_adopt_lock(regclass[]) IS
    'locks relations, in attempts that hold up no writer for long';

CREATE PROCEDURE @extschema@.snowflake_adopt_fill(tbl regclass, cols name[], shadows name[])
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_adopt_fill_wrapper';
COMMENT ON PROCEDURE @extschema@.snowflake_adopt_fill(regclass, name[], name[]) IS
    'copies columns to their shadows, in short transactions';

CREATE FUNCTION @extschema@.snowflake_adopt_validate(tbl regclass, foreign_key name) RETURNS void
    VOLATILE PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_adopt_validate_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_adopt_validate(regclass, name) IS
    'validates a foreign key against all rows, though row security is forced on their owner';

-- Maintaining partitions.

CREATE FUNCTION @extschema@.sequencer_maintain_partitions(
    tbl regclass,
    every interval,
    ahead integer DEFAULT 3,
    keep interval DEFAULT NULL,
    drop boolean DEFAULT false,
    OUT action text,
    OUT partition text,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_maintain_partitions_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_maintain_partitions(regclass, interval, integer, interval, boolean) IS
    'creates the coming partitions of a table, and removes the expired';

-- Auditing a database.

CREATE FUNCTION @extschema@.sequencer_audit(
    OUT severity text,
    OUT object text,
    OUT finding text,
    OUT hint text
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL UNSAFE ROWS 10
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_audit_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_audit() IS 'finds IDs at risk in this database';

-- Choosing a scheme, and stress-testing it.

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

-- Keeping the installing role out of pg_init_privs, where its grants on the sequences put it.
--
-- Before PostgreSQL 17 nothing removes it when the role is dropped, and every dump then has a REVOKE
-- that cannot be restored. No command does what is needed.

UPDATE pg_catalog.pg_init_privs
SET initprivs = pg_catalog.array_remove(initprivs, pg_catalog.makeaclitem(extowner, relowner, 'UPDATE', false))
FROM pg_catalog.pg_class AS sequence, pg_catalog.pg_extension
WHERE sequence.oid = ANY (ARRAY[
      '@extschema@.sequencer_mark', '@extschema@.sequencer_claim', '@extschema@.sequencer_leases']::regclass[])
  AND extname = 'sequencer' AND (classoid, objoid) = (sequence.tableoid, sequence.oid);

-- From PostgreSQL 17 on, the roles in pg_init_privs are tracked here.
DELETE FROM pg_catalog.pg_shdepend
USING pg_catalog.pg_class AS sequence, pg_catalog.pg_database AS here
WHERE sequence.oid = ANY (ARRAY[
      '@extschema@.sequencer_mark', '@extschema@.sequencer_claim', '@extschema@.sequencer_leases']::regclass[])
  AND here.datname = pg_catalog.current_database()
  AND (dbid, classid, objid, deptype) = (here.oid, sequence.tableoid, sequence.oid, 'i') AND refobjid <> sequence.relowner;

