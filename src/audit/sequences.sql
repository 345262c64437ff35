-- The sequences other than $1, each with the narrowest column that it fills.
WITH feeds (sequence, relid, attnum) AS MATERIALIZED (
    SELECT objid, refobjid, refobjsubid
    FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i')
      AND refobjsubid > 0
    UNION ALL
    SELECT d.refobjid, ad.adrelid, ad.adnum
    FROM pg_attrdef AS ad
    JOIN pg_depend AS d ON d.classid = 'pg_attrdef'::regclass AND d.objid = ad.oid
    WHERE d.refclassid = 'pg_class'::regclass AND d.deptype = 'n'
), narrowest AS MATERIALIZED (
    SELECT DISTINCT ON (sequence) sequence, a.attrelid, a.attname, a.attlen
    FROM feeds
    JOIN pg_attribute AS a ON a.attrelid = feeds.relid AND a.attnum = feeds.attnum
    -- A domain has its base type's output function.
    JOIN pg_type AS t ON t.oid = a.atttypid AND t.typoutput IN ('int2out'::regproc, 'int4out'::regproc)
    ORDER BY sequence, a.attlen, a.attinhcount, a.attrelid
)
SELECT c.oid::bigint,
       c.oid::regclass::text AS name,
       n.attrelid::regclass || '.' || quote_ident(n.attname) AS column,
       coalesce(n.attlen * 8, 64) AS column_bits,
       has_sequence_privilege(c.oid, 'SELECT, USAGE') AS is_readable
FROM pg_class AS c
LEFT JOIN narrowest AS n ON n.sequence = c.oid
WHERE c.relkind = 'S'
  AND c.oid <> ALL ($1::oid[])
  AND (c.relpersistence = 'p' OR c.relpersistence = 'u' AND NOT pg_is_in_recovery())
