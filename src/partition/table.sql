-- Describes relation $1 and its partition key, if it has one.
SELECT c.oid::bigint, c.oid::regclass AS name, c.relname AS bare_name,
       c.relnamespace::regnamespace AS schema,
       c.relowner::bigint AS owner, pg_has_role(c.relowner, 'USAGE') AS is_owned,
       (SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace) AS tablespace,
       (SELECT quote_ident(amname) FROM pg_am WHERE oid = c.relam) AS access_method,
       nullif(p.partdefid, 0)::bigint AS default_partition,
       ARRAY(SELECT DISTINCT CASE conrelid WHEN c.oid THEN confrelid ELSE conrelid END::bigint
             FROM pg_constraint WHERE contype = 'f' AND c.oid IN (conrelid, confrelid)) AS neighbours,
       coalesce(p.partstrat = 'r', false) AS is_by_range,
       (SELECT json_build_object(
                   'name', c.oid::regclass || '.' || quote_ident(a.attname),
                   'type_name', format_type(a.atttypid, a.atttypmod),
                   'output', t.typoutput::oid::bigint,
                   'number', a.attnum)
        FROM pg_attribute AS a
        JOIN pg_type AS t ON t.oid = a.atttypid
        JOIN pg_opclass AS class ON class.oid = p.partclass[0]
        WHERE a.attrelid = c.oid AND a.attnum = p.partattrs[0] AND p.partnatts = 1 AND class.opcdefault) AS column
FROM pg_class AS c
LEFT JOIN pg_partitioned_table AS p ON p.partrelid = c.oid
WHERE c.oid = $1::oid
