-- Integer columns that reference a wider one.
WITH pairs AS MATERIALIZED (
    SELECT conname, conrelid, confrelid, unnest(conkey) AS referencing, unnest(confkey) AS referenced
    FROM pg_constraint
    WHERE contype = 'f' AND conparentid = 0
)
SELECT conrelid::regclass || '.' || quote_ident(f.attname) AS column,
       format_type(f.atttypid, NULL) AS column_type,
       quote_ident(conname) AS foreign_key,
       confrelid::regclass || '.' || quote_ident(k.attname) AS key,
       format_type(k.atttypid, NULL) AS key_type
FROM pairs
JOIN pg_attribute AS f ON f.attrelid = conrelid AND f.attnum = referencing
JOIN pg_attribute AS k ON k.attrelid = confrelid AND k.attnum = referenced
JOIN pg_type AS t ON t.oid = f.atttypid
WHERE f.attlen < k.attlen AND t.typoutput IN ('int2out'::regproc, 'int4out'::regproc)
