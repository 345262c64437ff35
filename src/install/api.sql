-- The last steps of CREATE EXTENSION.

CREATE FUNCTION @extschema@.sequencer_finish_install() RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_finish_install_wrapper';
SELECT @extschema@.sequencer_finish_install();
DROP FUNCTION @extschema@.sequencer_finish_install();

-- Let the installing role restore a dump, which sets these sequences. The role is looked up here
-- because PostgreSQL's extowner placeholder rejects some role names.
DO $grant$
BEGIN
    EXECUTE pg_catalog.concat(
        'GRANT UPDATE ON SEQUENCE ', pg_catalog.array_to_string(extconfig::regclass[], ', '::text),
        ' TO ', extowner::regrole)
    FROM pg_catalog.pg_extension WHERE extname = 'sequencer';
END
$grant$;

-- Remove that role from pg_init_privs, where the grant above recorded it. Before PostgreSQL 17,
-- dropping the role leaves the entry behind, and every dump then has a REVOKE that cannot be
-- restored. No command removes the entry, so we update the catalog directly.

UPDATE pg_catalog.pg_init_privs
SET initprivs = pg_catalog.array_remove(initprivs, pg_catalog.makeaclitem(extowner, relowner, 'UPDATE', false))
FROM pg_catalog.pg_class AS sequence, pg_catalog.pg_extension
WHERE sequence.oid = ANY (extconfig)
  AND extname = 'sequencer' AND (classoid, objoid) = (sequence.tableoid, sequence.oid);

-- From PostgreSQL 17 on, pg_shdepend also tracks the roles in pg_init_privs.
DELETE FROM pg_catalog.pg_shdepend
USING pg_catalog.pg_class AS sequence, pg_catalog.pg_database AS here, pg_catalog.pg_extension
WHERE sequence.oid = ANY (extconfig) AND extname = 'sequencer'
  AND here.datname = pg_catalog.current_database()
  AND (dbid, classid, objid, deptype) = (here.oid, sequence.tableoid, sequence.oid, 'i') AND refobjid <> sequence.relowner;
