-- The tables that are partitioned by the range of a column that could hold IDs. Reading a default
-- partition would lock it, so we use its statistics to tell whether it has rows.
SELECT c.oid::bigint,
       EXISTS (
           SELECT FROM pg_partition_ancestors(c.oid) JOIN pg_partitioned_table AS above ON above.partrelid = relid
           WHERE relid <> c.oid AND above.partstrat = 'r'
       ) AS is_in_range,
       (SELECT oid::regclass FROM pg_class
        WHERE oid = k.partdefid AND (reltuples > 0 OR pg_stat_get_live_tuples(oid) > 0)) AS default_with_rows,
       ARRAY(
           SELECT p.oid::regclass::text
           FROM pg_inherits JOIN pg_class AS p ON p.oid = inhrelid
           WHERE inhparent = c.oid AND c.relrowsecurity AND NOT p.relrowsecurity AND p.relkind <> 'f' AND EXISTS (
               SELECT FROM aclexplode(p.relacl)
               WHERE privilege_type = 'SELECT' AND grantee <> p.relowner
                 AND grantee NOT IN (SELECT oid FROM pg_roles WHERE rolsuper OR rolbypassrls))
       ) AS exposed
FROM pg_partitioned_table AS k
JOIN pg_class AS c ON c.oid = k.partrelid
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = k.partattrs[0]
WHERE k.partstrat = 'r' AND a.attlen IN (8, 16) AND NOT pg_is_other_temp_schema(c.relnamespace)
