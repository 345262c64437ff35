-- The statements that keep the new partition $1 from exposing more than its parent $2 does, and that
-- copy the parent's replica identity. Default privileges may have granted anybody access to $1.
SELECT statement
FROM pg_class AS own
JOIN pg_class AS parent ON parent.oid = $2::oid
CROSS JOIN LATERAL (
    SELECT format('REVOKE %s ON %s FROM %s', privilege_type, own.oid::regclass,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM aclexplode(own.relacl)
    WHERE grantee <> own.relowner AND NOT has_table_privilege(grantee, parent.oid, privilege_type)
    UNION ALL
    -- With no policy, row security hides every row from a query that names the partition. It is not
    -- forced on the owner, who must see the rows to check a foreign key, or to archive the partition.
    SELECT format('ALTER TABLE %s %s', own.oid::regclass, action)
    FROM unnest(ARRAY[
        CASE WHEN parent.relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END,
        'REPLICA IDENTITY ' || CASE parent.relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' WHEN 'i' THEN (
            SELECT 'USING INDEX ' || quote_ident(c.relname)
            FROM pg_index AS i
            JOIN pg_class AS c ON c.oid = i.indexrelid
            JOIN pg_inherits ON inhrelid = i.indexrelid
            JOIN pg_index AS above ON above.indexrelid = inhparent AND above.indisreplident
            WHERE i.indrelid = own.oid
        ) END
    ]) AS action
    WHERE action IS NOT NULL
) AS statements (statement)
WHERE own.oid = regclassin($1::cstring)
