-- The indexes among the objects $1.
SELECT given.*, 'index' AS kind,
       c.relnamespace::regnamespace AS schema,
       quote_ident(c.relname) AS name,
       own.table,
       i.indisunique AS is_unique,
       concat(
           substr(left(whole, length(whole) - length(predicate)), length(head) + 1),
           ' TABLESPACE ' || quote_ident(s.spcname),
           predicate
       ) AS definition,
       ARRAY(
           SELECT DISTINCT ON (a.attname) json_build_array(quote_ident(a.attname), quote_ident(named.attname))
           FROM pg_attribute AS named
           JOIN pg_attribute AS a ON a.attrelid = t.oid AND a.attnum = i.indkey[named.attnum - 1]
           WHERE named.attrelid = c.oid
           ORDER BY a.attname, named.attnum
       ) AS columns,
       (SELECT format('%s.%I', relnamespace::regnamespace, relname)
        FROM pg_inherits JOIN pg_class ON oid = inhparent WHERE inhrelid = c.oid) AS parent,
       c.relkind = 'I' AS is_partitioned,
       t.relkind = 'm' AS is_on_view,
       (SELECT json_build_object(
            -- pg_get_constraintdef() prints the index's options only for an exclusion constraint.
            'definition', concat(
                regexp_replace(pg_get_constraintdef(k.oid), timing || '$', ''),
                CASE WHEN k.contype <> 'x' THEN ' WITH (' || array_to_string(c.reloptions, ', ') || ')' END, timing),
            'keyword', CASE WHEN i.indisexclusion THEN NULL WHEN i.indisprimary THEN 'PRIMARY KEY' ELSE 'UNIQUE' END,
            'timing', timing)
        FROM pg_constraint AS k,
             concat(CASE WHEN k.condeferrable THEN ' DEFERRABLE' END, CASE WHEN k.condeferred THEN ' INITIALLY DEFERRED' END) AS timing
        WHERE k.conrelid = t.oid AND k.conindid = c.oid AND k.contype IN ('p', 'u', 'x')) AS constraint,
       ARRAY(
           SELECT 'it is invalid' WHERE c.relkind = 'i' AND NOT i.indisvalid
           UNION ALL
           SELECT format('access method %I does not take bigint', amname)
           FROM pg_am
           WHERE oid = c.relam
             AND EXISTS (SELECT FROM pg_opclass WHERE oid = ANY (i.indclass) AND opcintype IN ('int2'::regtype, 'int4'::regtype))
             AND NOT EXISTS (SELECT FROM pg_opclass WHERE opcmethod = c.relam AND opcintype = 'int8'::regtype)
       ) AS blockers,
       ARRAY(SELECT 'PostgreSQL cannot build an exclusion constraint concurrently' WHERE i.indisexclusion) AS online_blockers
FROM json_to_recordset($1::json) AS given (classid oid, objid oid, objsubid int)
JOIN pg_index AS i ON given.classid = 'pg_class'::regclass AND i.indexrelid = given.objid AND given.objsubid = 0
JOIN pg_class AS c ON c.oid = i.indexrelid
JOIN pg_class AS t ON t.oid = i.indrelid
CROSS JOIN format('%s.%I', t.relnamespace::regnamespace, t.relname) AS own ("table")
CROSS JOIN pg_get_indexdef(c.oid) AS whole
CROSS JOIN concat(' WHERE ' || pg_get_expr(i.indpred, t.oid)) AS predicate
CROSS JOIN substring(whole FROM '^(?:"[^"]*"|[^"])*? (?=USING )') AS head
-- The session's default_tablespace must not move an index out of the database's own tablespace.
LEFT JOIN pg_tablespace AS s ON s.oid = CASE
    WHEN c.reltablespace = 0 AND c.relkind = 'i' AND current_setting('default_tablespace') <> ''
    THEN (SELECT dattablespace FROM pg_database WHERE datname = current_database())
    ELSE c.reltablespace END
