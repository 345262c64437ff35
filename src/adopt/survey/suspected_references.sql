-- The columns too small for 19 digits that no sequence fills and no foreign key constrains.
SELECT c.relnamespace::regnamespace AS schema,
       format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
       quote_ident(a.attname) AS name,
       EXISTS (
           SELECT FROM pg_attribute AS beside
           WHERE beside.attrelid = c.oid AND lower(beside.attname) = lower(left(a.attname, -2)) || 'type'
       ) AS is_polymorphic,
       a.atttypid IN ('int2'::regtype, 'int4'::regtype) AS is_plain
FROM pg_class AS c
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND a.attinhcount = 0
JOIN pg_type AS t ON t.oid = a.atttypid
WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p') AND NOT pg_is_other_temp_schema(c.relnamespace)
  AND a.attidentity = ''
  AND CASE WHEN a.atttypid = 'numeric'::regtype THEN a.atttypmod >= 4 AND ((a.atttypmod - 4) >> 16) - ((a.atttypmod - 4) & 1023) <= 18
           WHEN a.atttypid IN ('varchar'::regtype, 'bpchar'::regtype) THEN a.atttypmod - 4 BETWEEN 0 AND 18
           ELSE coalesce(nullif(t.typbasetype, 0), t.oid) = ANY ('{int2,int4,int2[],int4[]}'::regtype[]) END
  AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f' AND a.attnum = ANY (conkey))
  AND NOT EXISTS (
      SELECT FROM pg_attrdef
      WHERE adrelid = c.oid AND adnum = a.attnum AND adbin LIKE '%:funcid ' || 'nextval'::regproc::oid || ' %')
ORDER BY format('%s.%I', c.relnamespace::regnamespace, c.relname) COLLATE "C", a.attnum
