-- The sequences other than those in $1 and the extension's, each with the narrowest column it
-- fills, if that is a smallint or an integer.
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
    UNION ALL
    -- A default that names its sequence as text has no dependency on it, so search the default's
    -- SQL. pg_get_expr is given no table, so it locks none.
    SELECT s.oid, ad.adrelid, ad.adnum
    FROM (SELECT adrelid, adnum, adbin FROM pg_attrdef
          JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated = ''
          WHERE adbin ~ ':(func)?resulttype 2205 ' OFFSET 0) AS ad
    CROSS JOIN regexp_matches(pg_get_expr(ad.adbin, 0), $$\('((?:[^']|'')+)'::[a-z ]+\)::regclass$$, 'g') AS written
    CROSS JOIN LATERAL (SELECT replace(written[1], '''''', '''')) AS given (name)
    JOIN (
        SELECT c.oid, unnest(ARRAY[relname::text, nspname || '.' || relname]) AS name
        FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE relkind = 'S'
    ) AS s ON s.name = CASE WHEN given.name LIKE '%"%' THEN replace(given.name, '"', '') ELSE lower(given.name) END
), keys AS MATERIALIZED (
    -- The sequences that fill a unique column. For a sequence that can be negative, has_positive
    -- says whether the column's statistics show positive values.
    SELECT sequence, bool_or(CASE WHEN seqmin < 0 THEN EXISTS (
               SELECT FROM pg_stats AS s
               WHERE s.schemaname = n.nspname AND s.tablename = c.relname AND s.attname = a.attname
                 AND s.histogram_bounds::text ~ ',[1-9][0-9]*}$'
           ) ELSE false END) AS has_positive
    FROM feeds
    JOIN pg_sequence ON seqrelid = sequence
    JOIN pg_index AS i ON i.indrelid = feeds.relid AND i.indisunique AND i.indnkeyatts = 1 AND i.indkey[0] = feeds.attnum
    JOIN pg_class AS c ON c.oid = feeds.relid
    JOIN pg_namespace AS n ON n.oid = c.relnamespace
    JOIN pg_attribute AS a ON a.attrelid = feeds.relid AND a.attnum = feeds.attnum
    GROUP BY sequence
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
       keys.sequence IS NOT NULL AS fills_key,
       coalesce(keys.has_positive, false) AS has_positive,
       has_sequence_privilege(c.oid, 'SELECT, USAGE') AS is_readable
FROM pg_class AS c
LEFT JOIN narrowest AS n ON n.sequence = c.oid
LEFT JOIN keys ON keys.sequence = c.oid
WHERE c.relkind = 'S'
  AND c.oid <> ALL ($1::oid[])
  AND c.oid <> ALL (ARRAY(SELECT unnest(extconfig) FROM pg_extension WHERE extname = 'sequencer'))
  AND (c.relpersistence = 'p' OR c.relpersistence = 'u' AND NOT pg_is_in_recovery())
