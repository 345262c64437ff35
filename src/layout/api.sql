-- The type snowflake_layout.
--
-- This file comes first in the install script, which runs as a superuser in a schema that others
-- may write to. So we take that schema off the search path, and schema-qualify our objects.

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

-- These casts are for drivers that send strings as text. Overloading the functions for text instead
-- would capture untyped literals too.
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
