-- The table $1 and its column $2, if it has one, and what feeds that column.
-- regclass would leave a temporary table's name unqualified.
SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
       c.relkind IN ('r', 'p') AS is_table,
       pg_has_role(c.relowner, 'USAGE') AS is_owned,
       quote_ident(a.attname) AS column,
       coalesce(a.atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype), false) AS is_integer,
       coalesce(a.attinhcount > 0, false) AS is_inherited,
       coalesce(a.attidentity <> '', false) AS is_identity,
       EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = c.oid AND a.attnum = ANY (partattrs)) AS is_partition_key,
       coalesce(calls.functions, '{}') AS default_calls,
       coalesce(calls.is_volatile, false) AS has_other_generator
FROM pg_class AS c
LEFT JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attname = $2::name AND a.attnum > 0 AND NOT a.attisdropped
CROSS JOIN LATERAL (
    SELECT array_agg(p.oid::bigint) AS functions,
           bool_or(p.provolatile = 'v') AS is_volatile
    FROM pg_attrdef AS ad
    JOIN pg_depend AS d ON d.classid = 'pg_attrdef'::regclass AND d.objid = ad.oid
    JOIN pg_proc AS p ON d.refclassid = 'pg_proc'::regclass AND p.oid = d.refobjid
    WHERE ad.adrelid = a.attrelid AND ad.adnum = a.attnum
) AS calls
WHERE c.oid = $1::oid
