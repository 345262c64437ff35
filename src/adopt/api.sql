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

CREATE FUNCTION @extschema@.snowflake_adopt_risks(
    schemas name[] DEFAULT NULL,
    tables regclass[] DEFAULT NULL,
    also text[] DEFAULT NULL,
    online boolean DEFAULT false,
    skip regclass[] DEFAULT NULL,
    OUT risk text,
    OUT phase text,
    OUT object text,
    OUT blocks boolean,
    OUT detail text,
    OUT hint text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 100
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_adopt_risks_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_adopt_risks(name[], regclass[], text[], boolean, regclass[]) IS
    'how a move to Snowflake IDs could break the application';

CREATE FUNCTION @extschema@.snowflake_widen(
    schemas name[] DEFAULT NULL,
    tables regclass[] DEFAULT NULL,
    also text[] DEFAULT NULL,
    online boolean DEFAULT false,
    skip regclass[] DEFAULT NULL,
    accept text[] DEFAULT NULL,
    OUT step integer,
    OUT statement text,
    OUT lock text,
    OUT rewrites boolean,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 100
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_widen_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_widen(name[], regclass[], text[], boolean, regclass[], text[]) IS
    'a plan that makes serial and identity keys bigint';

CREATE FUNCTION @extschema@.snowflake_switch(
    schemas name[] DEFAULT NULL,
    tables regclass[] DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT 'default',
    skip regclass[] DEFAULT NULL,
    accept text[] DEFAULT NULL,
    OUT step integer,
    OUT statement text,
    OUT lock text,
    OUT rewrites boolean,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 100
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_switch_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_switch(name[], regclass[], @extschema@.snowflake_layout, regclass[], text[]) IS
    'a plan that gives bigint keys Snowflake IDs';

CREATE FUNCTION @extschema@.sequencer_removal_plan(
    accept text[] DEFAULT NULL,
    OUT step integer,
    OUT statement text,
    OUT lock text,
    OUT rewrites boolean,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 100
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_removal_plan_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_removal_plan(text[]) IS
    'a plan that takes the extension out, and keeps every row';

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
    'validates a check or foreign key as its table''s owner, against all rows';
