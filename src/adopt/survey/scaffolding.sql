-- The scaffolding that online plans have put on the tables of the columns $1. $2 matches its names.
SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table, piece.*
FROM pg_class AS c
CROSS JOIN LATERAL (
    SELECT 'column', attname, atttypid = 'int8'::regtype, '{}'::name[] FROM pg_attribute WHERE attrelid = c.oid
    UNION ALL
    SELECT 'trigger', proname, tgenabled = 'A', '{}' FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid WHERE tgrelid = c.oid
    UNION ALL
    SELECT 'constraint', conname, convalidated, '{}' FROM pg_constraint WHERE conrelid = c.oid
    UNION ALL
    SELECT 'index', i.relname, indisvalid, ARRAY(
        SELECT attname FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
        WHERE classid = i.tableoid AND objid = i.oid AND refobjid = c.oid)
    FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid
    WHERE indrelid = c.oid
) AS piece (kind, name, is_valid, columns)
WHERE c.oid IN (SELECT objid FROM json_to_recordset($1::json) AS given (objid oid)) AND piece.name ~ $2
ORDER BY c.relname, piece.name
