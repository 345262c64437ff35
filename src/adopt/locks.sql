-- The relations $1, each followed by its partitions and children. Whoever owns a foreign key could
-- lock the table that it references by dropping it.
WITH RECURSIVE family (oid, path) AS (
    SELECT regclassin(name::cstring)::oid, ARRAY[place] FROM json_array_elements_text($1::json) WITH ORDINALITY AS given (name, place)
    UNION ALL
    SELECT inhrelid, path || inhrelid::bigint
    FROM family JOIN pg_class AS parent USING (oid) JOIN pg_inherits ON inhparent = parent.oid
    WHERE parent.relkind = 'p' OR pg_has_role(parent.relowner, 'USAGE')
)
SELECT c.oid::bigint, c.oid::regclass AS name,
       c.oid >= 16384 AND (pg_has_role(c.relowner, 'USAGE') OR EXISTS (
           SELECT FROM pg_constraint JOIN pg_class AS own ON own.oid = conrelid
           WHERE confrelid = c.oid AND pg_has_role(own.relowner, 'USAGE'))) AS may_lock
FROM pg_class AS c
JOIN (SELECT oid, min(path) AS path FROM family GROUP BY oid) AS found USING (oid)
ORDER BY path
