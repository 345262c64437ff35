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
