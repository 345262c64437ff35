-- Adopting a column.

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
