-- From 0.2.0 to 0.3.0. The SQL files under src/ say what each object is for.
--
-- Inserts go on meanwhile, so this locks no table and none of the extension's sequences against them.

\echo Use "ALTER EXTENSION sequencer UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

-- An older library lacks this symbol. The function fails if one is running in another session.

DO $library$
BEGIN
    CREATE FUNCTION @extschema@.sequencer_begin_update() RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_begin_update_wrapper';
EXCEPTION WHEN undefined_function THEN
    RAISE object_in_use USING
        MESSAGE = 'cannot update sequencer in a session that runs its old library',
        HINT = 'Restart the server.';
END
$library$;
SELECT @extschema@.sequencer_begin_update();
DROP FUNCTION @extschema@.sequencer_begin_update();

-- Generating.

CREATE FUNCTION @extschema@.snowflake_generate_ordered(layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_generate_ordered_wrapper';
COMMENT ON FUNCTION @extschema@.snowflake_generate_ordered(@extschema@.snowflake_layout) IS
    'a new Snowflake ID, rising across backends';

CREATE SEQUENCE @extschema@.sequencer_half
    INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806 START 0;
SELECT pg_catalog.setval('@extschema@.sequencer_half'::regclass, 0::bigint);
COMMENT ON SEQUENCE @extschema@.sequencer_half IS
    'which half of its node''s IDs this database uses, and the server that chose it';
SELECT pg_catalog.pg_extension_config_dump('@extschema@.sequencer_half'::regclass, ''::text);
GRANT SELECT ON SEQUENCE @extschema@.sequencer_half TO PUBLIC;
GRANT UPDATE ON SEQUENCE @extschema@.sequencer_half TO pg_database_owner;

-- Whoever could restore a dump still can. As in a fresh install, those grants are no initial privileges.

DO $half$
DECLARE
    half CONSTANT regclass := '@extschema@.sequencer_half';
    initial CONSTANT aclitem[] := (SELECT relacl FROM pg_class WHERE oid = half);
    writer text;
BEGIN
    FOR writer IN
        SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl)
        WHERE oid = '@extschema@.sequencer_mark'::regclass AND privilege_type = 'UPDATE'
    LOOP
        EXECUTE format('GRANT UPDATE ON SEQUENCE %s TO %s', half, writer);
    END LOOP;
    UPDATE pg_init_privs SET initprivs = initial WHERE (classoid, objoid) = ('pg_class'::regclass, half);
    DELETE FROM pg_shdepend
    USING pg_database AS here
    WHERE here.datname = current_database() AND refobjid NOT IN (SELECT grantee FROM aclexplode(initial))
      AND (dbid, classid, objid, deptype) = (here.oid, 'pg_class'::regclass, half, 'i');
END
$half$;

-- Tickets.

CREATE FUNCTION @extschema@.sequencer_ticket_support(internal) RETURNS internal
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_ticket_support_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_ticket_support(internal) IS
    'planner support: refuses to take the columns of one block from several calls';
ALTER FUNCTION @extschema@.ticket_reserve(regclass) SUPPORT @extschema@.sequencer_ticket_support;

-- Reading an ID's time.

CREATE FUNCTION @extschema@.ulid_timestamp(id uuid) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(uuid) IS 'the time in a ULID that is stored as a uuid';

CREATE FUNCTION @extschema@.ulid_timestamp(id text) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_timestamp_of_text_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(text) IS 'the time in a ULID that is stored as text';

CREATE FUNCTION @extschema@.id_inspect(
    id bigint,
    OUT format text,
    OUT created_at timestamptz,
    OUT parts jsonb,
    OUT plausible boolean
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL SAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_inspect_bigint_wrapper';
COMMENT ON FUNCTION @extschema@.id_inspect(bigint) IS 'every reading of a number, likeliest first';

CREATE FUNCTION @extschema@.id_inspect(
    id uuid,
    OUT format text,
    OUT created_at timestamptz,
    OUT parts jsonb,
    OUT plausible boolean
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL SAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_inspect_uuid_wrapper';
COMMENT ON FUNCTION @extschema@.id_inspect(uuid) IS 'every reading of a UUID, likeliest first';

CREATE FUNCTION @extschema@.sequencer_create_partitions(
    tbl regclass,
    every interval,
    since timestamptz,
    OUT action text,
    OUT partition text,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_create_partitions_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_create_partitions(regclass, interval, timestamptz) IS
    'creates the partitions of a table from a past time to the present';

-- Adoption.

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

COMMENT ON FUNCTION @extschema@.snowflake_adopt_validate(regclass, name) IS
    'validates a check or foreign key as its table''s owner, against all rows';

-- Without "$libdir/", the library is found along dynamic_library_path, by pg_upgrade too.

UPDATE pg_proc SET probin = 'MODULE_PATHNAME' WHERE probin = '$libdir/sequencer';

-- Making nextval fail. ALTER SEQUENCE would block generation until this commits, and would give
-- the book of leases a new file, which starts a gap in leases.

UPDATE pg_sequence SET seqincrement = 9223372036854775807, seqmax = 9223372036854775806, seqstart = 0
FROM pg_extension WHERE extname = 'sequencer' AND seqrelid = ANY (extconfig);
