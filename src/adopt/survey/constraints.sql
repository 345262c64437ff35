-- The check and foreign key constraints of tables, among the objects $1.
SELECT given.*, 'constraint' AS kind,
       quote_ident(k.conname) AS name,
       format('%s.%I', t.relnamespace::regnamespace, t.relname) AS table,
       pg_get_constraintdef(k.oid) AS definition,
       k.convalidated AS is_valid,
       r.relnamespace::regnamespace || '.' || quote_ident(r.relname) AS references,
       CASE WHEN k.contype = 'f' AND t.relkind = 'p' THEN ARRAY(
           WITH RECURSIVE tree (oid, depth) AS (
               SELECT k.oid, 0
               UNION ALL
               -- Children with another confrelid belong to partitions of the referenced table.
               SELECT child.oid, depth + 1
               FROM tree JOIN pg_constraint AS child ON child.conparentid = tree.oid AND child.confrelid = k.confrelid
           )
           SELECT json_build_object(
               'table', format('%s.%I', p.relnamespace::regnamespace, p.relname), 'name', quote_ident(leaf.conname),
               'comment', obj_description(leaf.oid, 'pg_constraint'), 'depth', depth)
           FROM tree
           JOIN pg_constraint AS leaf USING (oid)
           JOIN pg_class AS p ON p.oid = leaf.conrelid AND p.relkind = 'r'
           ORDER BY p.relname, p.relnamespace::regnamespace::text COLLATE "C"
       ) END AS leaves,
       t.relkind <> 'p' OR k.contype = 'c' OR current_setting('server_version_num')::int >= 180000 AS can_be_unchecked,
       ARRAY(
           SELECT format('%s.%I', relnamespace::regnamespace, relname) COLLATE "C" FROM pg_class
           WHERE oid = ANY (ARRAY[t.oid, r.oid] || ARRAY(SELECT relid::oid FROM pg_partition_tree(t.oid) WHERE t.relkind = 'p'))
             AND k.contype = 'f' AND relforcerowsecurity AND pg_has_role(relowner, 'USAGE')
           ORDER BY 1
       ) AS forced_tables,
       ARRAY(
           SELECT format('you may not reference table %s', k.confrelid::regclass)
           WHERE NOT has_any_column_privilege(r.oid, 'REFERENCES')
       ) AS blockers,
       '{}'::text[] AS online_blockers
FROM json_to_recordset($1::json) AS given (classid oid, objid oid, objsubid int)
JOIN pg_constraint AS k ON given.classid = k.tableoid AND k.oid = given.objid AND k.contype IN ('c', 'f')
JOIN pg_class AS t ON t.oid = k.conrelid
LEFT JOIN pg_class AS r ON r.oid = k.confrelid
