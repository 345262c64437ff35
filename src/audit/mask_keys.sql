-- The objects that mask or unmask IDs, and have a literal key in their definitions: a bytea
-- constant, or a function such as decode() that makes a bytea of a constant.
WITH users AS MATERIALIZED (
    SELECT DISTINCT d.classid, d.objid
    FROM pg_proc AS p
    JOIN pg_depend AS d ON d.refclassid = p.tableoid AND d.refobjid = p.oid
    WHERE p.probin ~ '(^|/)sequencer$' AND p.prosrc ~ '^(id|uuid)_(un)?mask_'
)
SELECT object
FROM users
CROSS JOIN LATERAL (
    SELECT ev_class::regclass::text, ev_action::text FROM pg_rewrite WHERE (tableoid, oid) = (classid, objid)
    UNION ALL
    SELECT adrelid::regclass || '.' || quote_ident(attname), adbin::text
    FROM pg_attrdef AS d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    -- Before PostgreSQL 15 a generated column has its expression's dependencies itself.
    WHERE (d.tableoid, d.oid) = (classid, objid) OR classid = 'pg_class'::regclass AND adrelid = objid AND attgenerated <> ''
    UNION ALL
    SELECT indexrelid::regclass::text, concat(indexprs, indpred) FROM pg_index WHERE classid = 'pg_class'::regclass AND indexrelid = objid
    UNION ALL
    SELECT pg_describe_object(tableoid, oid, 0), conbin::text FROM pg_constraint WHERE (tableoid, oid) = (classid, objid)
    UNION ALL
    SELECT pg_describe_object(tableoid, oid, 0), concat(polqual, polwithcheck) FROM pg_policy WHERE (tableoid, oid) = (classid, objid)
    UNION ALL
    SELECT oid::regprocedure::text, concat(prosqlbody, proargdefaults) FROM pg_proc WHERE (tableoid, oid) = (classid, objid)
    UNION ALL
    SELECT oid::regtype::text, typdefaultbin::text FROM pg_type WHERE (tableoid, oid) = (classid, objid)
) AS definition (object, tree)
WHERE tree ~ ':consttype (17|1001) [^}]*:constisnull false|:arg \{CONST [^}]*\} :resulttype 17 '
   OR EXISTS (
       SELECT FROM regexp_matches(tree, ':funcid ([0-9]+) :funcresulttype 17 [^{]*\{CONST', 'g') AS call
       JOIN pg_proc ON oid = call[1]::oid AND (provolatile = 'i' OR oid < 16384)
   )
UNION
-- A function whose body is a string records no dependencies, so search its source.
SELECT oid::regprocedure::text FROM pg_proc
WHERE oid >= 16384 AND prosrc ~* '(id|uuid)_(un)?mask\s*\(' AND prosrc ~* '''[{"\\]*x?[0-9a-f]{32}\M'
