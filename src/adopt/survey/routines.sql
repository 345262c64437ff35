-- Users' functions and procedures, and whether each takes or returns rows of the relations $1, or
-- takes rows of the tables $3. $2 matches the names of scaffolding.
WITH relations AS MATERIALIZED (
    SELECT oid, reltype FROM pg_class WHERE oid IN (SELECT objid FROM json_to_recordset($1::json) AS given (objid oid))
), tables AS MATERIALIZED (
    SELECT oid, reltype FROM pg_class WHERE oid IN (SELECT objid FROM json_to_recordset($3::json) AS given (objid oid))
)
SELECT p.oid::regprocedure AS name,
       coalesce(pg_get_function_sqlbody(p.oid), p.prosrc) AS body,
       (p.prorettype || coalesce(p.proallargtypes, p.proargtypes)) && '{int2,int4,int2[],int4[]}'::regtype[]::oid[]
           AS has_narrow_signature,
       p.oid IN (SELECT tgfoid FROM pg_trigger JOIN relations ON tgrelid = relations.oid)
           OR EXISTS (SELECT FROM unnest(p.proargtypes) AS type WHERE type IN (SELECT reltype FROM relations)) AS takes_rows,
       p.oid IN (SELECT tgfoid FROM pg_trigger JOIN tables ON tgrelid = tables.oid)
           OR EXISTS (SELECT FROM unnest(p.proargtypes) AS type WHERE type IN (SELECT reltype FROM tables)) AS sees_ids,
       p.prorettype IN (SELECT reltype FROM relations) AS returns_rows,
       l.lanname = 'plpgsql' AS is_compiled,
       pg_has_role(p.proowner, 'USAGE') AS is_owned,
       format('ALTER ROUTINE %s SECURITY %s', p.oid::regprocedure, CASE WHEN p.prosecdef THEN 'DEFINER' ELSE 'INVOKER' END) AS noop_alter
FROM pg_proc AS p
JOIN pg_language AS l ON l.oid = p.prolang
WHERE p.oid >= 16384 AND p.prokind IN ('f', 'p') AND p.proname !~ $2 AND l.lanname NOT IN ('c', 'internal')
  AND NOT pg_is_other_temp_schema(p.pronamespace)
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e')
ORDER BY p.oid::regprocedure::text COLLATE "C"
