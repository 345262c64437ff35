-- The stored expressions and queries that read the columns $1, also through views that keep a
-- column's name. $2 matches the names of scaffolding.
WITH RECURSIVE columns (relid, attnum, attname) AS (
    SELECT attrelid, attnum, attname
    FROM json_to_recordset($1::json) AS given (objid oid, objsubid int)
    JOIN pg_attribute ON attrelid = objid AND attnum = objsubid AND attinhcount = 0
    UNION
    SELECT a.attrelid, a.attnum, a.attname
    FROM columns
    JOIN pg_depend AS d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = relid AND d.refobjsubid = columns.attnum
    JOIN pg_rewrite AS rule ON d.classid = rule.tableoid AND rule.oid = d.objid AND rule.rulename = '_RETURN'
    JOIN pg_attribute AS a ON a.attrelid = rule.ev_class AND a.attname = columns.attname
), users AS (
    SELECT d.classid, d.objid, d.objsubid, array_agg(DISTINCT quote_ident(attname)) AS columns
    FROM columns
    JOIN pg_depend AS d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = relid AND d.refobjsubid = attnum
    GROUP BY 1, 2, 3
)
SELECT description, definition, columns
FROM users
CROSS JOIN LATERAL (
    SELECT CASE rulename WHEN '_RETURN' THEN pg_describe_object('pg_class'::regclass, ev_class, 0) END, pg_get_ruledef(oid)
    FROM pg_rewrite WHERE classid = tableoid AND oid = objid
    UNION ALL
    SELECT NULL, pg_get_constraintdef(oid) FROM pg_constraint WHERE classid = tableoid AND oid = objid AND contype = 'c' AND conname !~ $2
    UNION ALL
    SELECT NULL, pg_get_indexdef(objid) FROM pg_index
    WHERE classid = 'pg_class'::regclass AND indexrelid = objid AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
    UNION ALL
    -- A generated column. Before PostgreSQL 15 the column has the dependency, and not its expression.
    SELECT pg_describe_object('pg_class'::regclass, adrelid, adnum), pg_get_expr(adbin, adrelid)
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated <> ''
    WHERE classid = pg_attrdef.tableoid AND oid = objid OR classid = 'pg_class'::regclass AND adrelid = objid AND adnum = objsubid
    UNION ALL
    SELECT NULL, concat('POLICY ', pg_get_expr(polqual, polrelid), ' ', pg_get_expr(polwithcheck, polrelid))
    FROM pg_policy WHERE classid = tableoid AND oid = objid
) AS found (own_description, definition)
CROSS JOIN coalesce(own_description, pg_describe_object(classid, objid, 0)) AS description
ORDER BY description COLLATE "C"
