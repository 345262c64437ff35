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

-- Tickets.

CREATE FUNCTION @extschema@.sequencer_ticket_support(internal) RETURNS internal
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_ticket_support_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_ticket_support(internal) IS
    'planner support: refuses to take the columns of one block from several calls';
ALTER FUNCTION @extschema@.ticket_reserve(regclass) SUPPORT @extschema@.sequencer_ticket_support;

-- Adoption.

COMMENT ON FUNCTION @extschema@.snowflake_adopt_validate(regclass, name) IS
    'validates a check or foreign key as its table''s owner, against all rows';

-- Without "$libdir/", the library is found along dynamic_library_path, by pg_upgrade too.

UPDATE pg_proc SET probin = 'MODULE_PATHNAME' WHERE probin = '$libdir/sequencer';

-- Making nextval fail. ALTER SEQUENCE would block generation until this commits, and would give
-- the book of leases a new file, which starts a gap in leases.

UPDATE pg_sequence SET seqincrement = 9223372036854775807, seqmax = 9223372036854775806, seqstart = 0
FROM pg_extension WHERE extname = 'sequencer' AND seqrelid = ANY (extconfig);
