-- The last steps of CREATE EXTENSION.

CREATE FUNCTION @extschema@.sequencer_finish_install() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_finish_install_wrapper';
SELECT @extschema@.sequencer_finish_install();
DROP FUNCTION @extschema@.sequencer_finish_install();

-- The installing role may restore a dump. PostgreSQL's placeholder for its name refuses some names.
DO $grant$
BEGIN
    EXECUTE pg_catalog.concat(
        'GRANT UPDATE ON SEQUENCE ', pg_catalog.array_to_string(extconfig::regclass[], ', '::text),
        ' TO ', extowner::regrole)
    FROM pg_catalog.pg_extension WHERE extname = 'sequencer';
END
$grant$;

-- Keeping that role out of pg_init_privs, where the grant puts it.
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
