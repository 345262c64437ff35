-- Resolves the columns $1, each written as table.column or schema.table.column. An unqualified
-- table is looked for among the temporary tables, and then in the schemas $2.
SELECT written, cardinality(parts) IN (2, 3) AS is_well_formed, found.*
FROM json_array_elements_text($1::json) WITH ORDINALITY AS given (written, place)
CROSS JOIN parse_ident(written) AS parts
LEFT JOIN LATERAL (
    SELECT c.oid AS table, parts[cardinality(parts)] AS column
    FROM pg_class AS c
    JOIN pg_namespace AS n ON n.oid = c.relnamespace
    LEFT JOIN json_array_elements_text($2::json) WITH ORDINALITY AS path (name, place) ON n.nspname = path.name
    WHERE c.relname = parts[cardinality(parts) - 1]::name
      AND CASE cardinality(parts)
              WHEN 2 THEN path.place > 0 OR n.oid = pg_my_temp_schema()
              ELSE n.nspname = parts[1]::name OR parts[1] = 'pg_temp' AND n.oid = pg_my_temp_schema()
          END
    ORDER BY path.place NULLS FIRST
    LIMIT 1
) AS found ON true
ORDER BY given.place
