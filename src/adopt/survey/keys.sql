-- For each of the columns $1, its type and what generates its values. $2 is the extension's schema.
SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
       quote_ident(a.attname) AS column,
       a.atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) AS is_integer,
       a.attlen IN (2, 4) AS is_narrow,
       a.attidentity <> '' OR coalesce(uses.is_volatile OR ad.adbin LIKE '%:funcid ' || 'nextval'::regproc::oid || ' %', false)
           OR EXISTS (
               SELECT FROM pg_depend JOIN pg_sequence ON classid = c.tableoid AND objid = seqrelid
               WHERE refclassid = c.tableoid AND refobjid = c.oid AND refobjsubid = a.attnum
           ) AS is_generated,
       c.relowner::bigint AS owner,
       pg_has_role(c.relowner, 'USAGE') AS is_owned,
       EXISTS (
           SELECT FROM pg_inherits AS i
           JOIN pg_attribute AS parent ON parent.attrelid = i.inhparent AND parent.attname = a.attname
           WHERE i.inhrelid = c.oid AND (parent.atthasdef OR parent.attidentity <> '')
       ) AS is_inherited,
       ARRAY(
           SELECT quote_ident(rolname)
           FROM pg_proc AS f, pg_roles
           WHERE proname = 'snowflake_generate_ordered' AND pronamespace = $2::oid AND probin IS NOT NULL
             AND NOT has_function_privilege('public', f.oid, 'EXECUTE') AND rolname !~ '^pg_'
             AND has_any_column_privilege(pg_roles.oid, c.oid, 'INSERT') AND NOT has_function_privilege(pg_roles.oid, f.oid, 'EXECUTE')
           ORDER BY rolname
       ) AS roles_without_generator,
       coalesce(uses.functions, '{}') AS default_calls
FROM json_to_recordset($1::json) AS given (objid oid, objsubid int)
JOIN pg_class AS c ON c.oid = given.objid
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = given.objsubid
LEFT JOIN pg_attrdef AS ad ON ad.adrelid = c.oid AND ad.adnum = a.attnum
CROSS JOIN LATERAL (
    SELECT array_agg(p.oid::bigint) AS functions, bool_or(p.provolatile = 'v') AS is_volatile
    FROM pg_depend AS d
    JOIN pg_proc AS p ON d.refclassid = p.tableoid AND p.oid = d.refobjid
    WHERE d.classid = 'pg_attrdef'::regclass AND d.objid = ad.oid
) AS uses
ORDER BY format('%s.%I', c.relnamespace::regnamespace, c.relname) COLLATE "C", a.attnum
