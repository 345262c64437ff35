-- The serial and identity columns of the tables $1. A column that is inherited from one with a
-- default or an identity is adopted along with the parent's. It is listed only if its table is
-- among $2, the tables that the caller named, and the parent is not among $1.
WITH scope (relid) AS (SELECT json_array_elements_text($1::json)::oid)
SELECT 'pg_class'::regclass::oid AS classid, c.oid AS objid, a.attnum AS objsubid,
       format('%s.%I.%I', c.relnamespace::regnamespace, c.relname, a.attname) AS name,
       a.atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) AND (
           coalesce((SELECT a.attnum = ANY (conkey) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'), true)
           OR EXISTS (
               SELECT FROM pg_depend AS d
               JOIN pg_constraint AS k ON d.classid = k.tableoid AND d.objid = k.oid
               WHERE d.refclassid = c.tableoid AND d.refobjid = c.oid AND d.refobjsubid = a.attnum
                 AND k.confrelid = c.oid AND a.attnum = ANY (k.confkey))
       ) AS is_key
FROM scope
JOIN pg_class AS c ON c.oid = scope.relid
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef AS ad ON ad.adrelid = c.oid AND ad.adnum = a.attnum
WHERE CASE WHEN a.attidentity <> '' THEN true
           WHEN ad.adbin LIKE '%:funcid ' || 'nextval'::regproc::oid || ' %'
           THEN pg_get_expr(ad.adbin, c.oid) ~ '^nextval\(|^\(nextval\(.*\)\)::(integer|smallint)$' END
  AND NOT EXISTS (
      SELECT FROM pg_inherits AS i
      JOIN pg_attribute AS parent ON parent.attrelid = i.inhparent AND parent.attname = a.attname
      WHERE i.inhrelid = c.oid AND (parent.atthasdef OR parent.attidentity <> '')
        AND (c.oid NOT IN (SELECT json_array_elements_text($2::json)::oid) OR i.inhparent IN (TABLE scope)))
ORDER BY format('%s.%I', c.relnamespace::regnamespace, c.relname) COLLATE "C", a.attnum
