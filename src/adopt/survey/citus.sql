-- The columns of Citus tables, each with the kind that decides whether ALTER TABLE may change it.
SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table, quote_ident(a.attname) AS column, kind
FROM pg_dist_partition AS p
JOIN pg_class AS c ON c.oid = p.logicalrelid
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0
CROSS JOIN LATERAL (
    SELECT CASE
        -- column_to_column_name() would lock the table.
        WHEN p.partkey LIKE '%:varattno ' || a.attnum || ' %' THEN 'distribution'
        WHEN a.attidentity <> '' THEN 'identity'
        WHEN EXISTS (
            SELECT FROM pg_depend AS d JOIN pg_sequence ON d.classid = 'pg_class'::regclass AND seqrelid = d.objid
            WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid AND d.refobjsubid = a.attnum
            UNION ALL
            SELECT FROM pg_attrdef AS ad
            JOIN pg_depend AS d ON d.classid = 'pg_attrdef'::regclass AND d.objid = ad.oid
            JOIN pg_sequence ON d.refclassid = 'pg_class'::regclass AND seqrelid = d.refobjid
            WHERE ad.adrelid = c.oid AND ad.adnum = a.attnum
        ) THEN 'serial'
        ELSE 'plain'
    END
) AS kinds (kind)
ORDER BY c.oid, a.attnum
