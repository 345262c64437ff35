-- The generated columns among the objects $1.
SELECT given.*, 'generated_column' AS kind,
       quote_ident(a.attname) AS name,
       format('%I %s%s GENERATED ALWAYS AS (%s) %s',
              a.attname, format_type(a.atttypid, a.atttypmod),
              ' COLLATE ' || nullif(a.attcollation, t.typcollation)::regcollation,
              pg_get_expr(ad.adbin, ad.adrelid),
              CASE a.attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) AS definition,
       ARRAY(
           SELECT 'its expression is not that of its parent'
           FROM pg_inherits
           JOIN pg_attribute AS parent ON parent.attrelid = inhparent AND parent.attname = a.attname
           LEFT JOIN pg_attrdef AS theirs ON theirs.adrelid = inhparent AND theirs.adnum = parent.attnum
           WHERE inhrelid = a.attrelid
             AND pg_get_expr(theirs.adbin, inhparent) IS DISTINCT FROM pg_get_expr(ad.adbin, ad.adrelid)
           UNION ALL
           SELECT 'it is both inherited and declared' WHERE a.attislocal AND a.attinhcount > 0
       ) AS blockers,
       ARRAY(
           SELECT 'adding it again would read every row' WHERE a.attgenerated = 's' OR a.attnotnull
       ) AS online_blockers
FROM json_to_recordset($1::json) AS given (classid oid, objid oid, objsubid int)
JOIN pg_attribute AS a ON given.classid = 'pg_class'::regclass AND a.attrelid = given.objid AND a.attnum = given.objsubid
JOIN pg_attrdef AS ad ON ad.adrelid = a.attrelid AND ad.adnum = a.attnum AND a.attgenerated <> ''
JOIN pg_type AS t ON t.oid = a.atttypid
