-- Columns whose default calls one of the extension's functions that has "nextval" in its name.
-- Partitions would only repeat their parent.
SELECT d.adrelid::regclass || '.' || quote_ident(a.attname) AS column,
       split_part(f.prosrc, '_', 1) AS scheme
FROM pg_proc AS f
JOIN pg_depend AS call ON call.refclassid = f.tableoid AND call.refobjid = f.oid
JOIN pg_attrdef AS d ON d.tableoid = call.classid AND d.oid = call.objid
JOIN pg_attribute AS a ON a.attrelid = d.adrelid AND a.attnum = d.adnum
WHERE f.probin ~ '(^|/)sequencer$' AND f.proname ~ 'nextval'
  AND NOT EXISTS (
      SELECT FROM pg_inherits
      JOIN pg_attribute AS above ON above.attrelid = inhparent
      JOIN pg_attrdef AS its ON its.adrelid = inhparent AND its.adnum = above.attnum
      JOIN pg_depend AS same ON same.classid = its.tableoid AND same.objid = its.oid
      WHERE inhrelid = d.adrelid AND above.attname = a.attname
        AND same.refclassid = f.tableoid AND same.refobjid = f.oid)
