-- Leasing a worker number.

-- This returns a set of one row. Otherwise "(snowflake_lease()).*" would call it once for each
-- column, and take each from a different lease.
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
-- No WITH GRANT OPTION: a restore would have to repeat any further grants as pg_database_owner, and
-- only a superuser can become that role.
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_lease(boolean, @extschema@.snowflake_layout)
    TO pg_database_owner;
