-- For each pair in $1 of a table and a column's name, that column if there is one.
SELECT 'pg_class'::regclass::oid AS classid, c.oid AS objid, coalesce(a.attnum, 0) AS objsubid,
       format('%s.%I.%I', c.relnamespace::regnamespace, c.relname, pair->>1) AS name,
       format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
       pair->>1 AS wanted,
       -- A domain has its base type's output function.
       coalesce(t.typoutput IN ('int2out'::regproc, 'int4out'::regproc, 'int8out'::regproc), false) AS is_integer
FROM json_array_elements($1::json) WITH ORDINALITY AS given (pair, place)
JOIN pg_class AS c ON c.oid = (pair->>0)::oid
LEFT JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attname = (pair->>1)::name AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_type AS t ON t.oid = a.atttypid
ORDER BY place
