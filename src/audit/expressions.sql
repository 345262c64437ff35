-- The stored expressions that call one of the extension's functions. An expression that is too
-- large to search is listed too, with a null tree.
WITH ours (pattern) AS (
    SELECT ':funcid (' || string_agg(oid::text, '|') || ') '
    FROM pg_proc
    WHERE probin ~ '(^|/)sequencer$'
), stored AS (
    SELECT d.relid::bigint AS table,
           d.relid::regclass || '.' || quote_ident(a.attname) AS object,
           CASE WHEN a.attgenerated = '' THEN a.attnum END AS default_of,
           a.attinhcount > 0 AS is_inherited,
           d.tree,
           ARRAY[a.attcollation::bigint] AS collations,
           format_type(a.atttypid, a.atttypmod) AS column_type,
           -- How many bits of an integer the column holds. A domain has its base type's output function.
           CASE t.typoutput::text
               WHEN 'int2out' THEN 15 WHEN 'float4out' THEN 24 WHEN 'int4out' THEN 31 WHEN 'float8out' THEN 53
               WHEN 'numeric_out' THEN
                   floor(((nullif(a.atttypmod, -1) - 4 >> 16) - (a.atttypmod - 4 & 1023)) * log(2, 10))::int
           END AS column_bits
    FROM (
        SELECT adrelid, adnum, adbin::text FROM pg_attrdef
        UNION ALL
        SELECT attrelid, attnum, typdefaultbin::text
        FROM pg_type
        JOIN pg_attribute ON atttypid = pg_type.oid AND NOT atthasdef
        JOIN pg_class ON pg_class.oid = attrelid AND relkind IN ('r', 'p')
        WHERE typdefaultbin IS NOT NULL
    ) AS d (relid, attnum, tree)
    JOIN pg_attribute AS a ON a.attrelid = d.relid AND a.attnum = d.attnum
    JOIN pg_type AS t ON t.oid = a.atttypid
    UNION ALL
    SELECT i.indrelid::bigint, i.indexrelid::regclass::text, NULL, c.relispartition, part.tree,
           ARRAY(SELECT k.collation_oid::bigint
                 FROM unnest(i.indkey::int2[], i.indcollation::oid[]) AS k (attnum, collation_oid)
                 WHERE k.attnum = 0 AND part.is_key),
           NULL, NULL
    FROM pg_index AS i
    JOIN pg_class AS c ON c.oid = i.indexrelid
    CROSS JOIN LATERAL (VALUES (i.indexprs::text, true), (i.indpred::text, false)) AS part (tree, is_key)
    WHERE i.indexprs IS NOT NULL OR i.indpred IS NOT NULL
    UNION ALL
    SELECT partrelid::bigint, partrelid::regclass::text, NULL, false, partexprs::text, '{}', NULL, NULL
    FROM pg_partitioned_table
)
SELECT "table", object, default_of, is_inherited, collations, column_type, column_bits,
       (SELECT relowner::bigint FROM pg_class WHERE oid = "table"::oid) AS owner,
       -- With the locations erased, a partition's copy of a tree is equal to its parent's.
       CASE WHEN NOT is_huge THEN regexp_replace(tree, ':location [0-9]+', ':location -1', 'g') END AS tree
FROM stored, LATERAL (SELECT octet_length(tree) > 256 * 1024) AS size (is_huge)
WHERE CASE WHEN is_huge THEN true ELSE tree ~ (TABLE ours) END
