-- The sequences that column $2 of table $1 owns or draws from, and what else needs them.
-- An identity column's is not among them: it goes with the identity.
WITH RECURSIVE family (relid) AS (
    SELECT $1::oid
    UNION
    SELECT inhrelid FROM pg_inherits, family WHERE inhparent = family.relid
), columns AS (
    SELECT a.attrelid, a.attnum, ad.oid AS default_oid
    FROM family
    JOIN pg_attribute AS a ON a.attrelid = family.relid AND a.attname = $2::name
    LEFT JOIN pg_attrdef AS ad ON ad.adrelid = a.attrelid AND ad.adnum = a.attnum
), feeding (oid) AS (
    SELECT refobjid FROM pg_depend, columns
    WHERE classid = 'pg_attrdef'::regclass AND objid = default_oid AND refclassid = 'pg_class'::regclass
    UNION
    SELECT objid FROM pg_depend, columns
    WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
      AND classid = 'pg_class'::regclass AND deptype = 'a'
)
SELECT format('%s.%I', s.relnamespace::regnamespace, s.relname) AS name,
       ARRAY(
           SELECT format('it belongs to role %I', pg_get_userbyid(s.relowner))
           WHERE NOT pg_has_role(s.relowner, 'USAGE')
           UNION
           SELECT 'it is also used by ' || pg_describe_object(classid, objid, objsubid)
           FROM pg_depend
           WHERE refclassid = 'pg_class'::regclass AND refobjid = s.oid AND deptype = 'n'
             AND NOT EXISTS (SELECT FROM columns WHERE classid = 'pg_attrdef'::regclass AND objid = default_oid)
           ORDER BY 1
       ) AS blockers
FROM feeding
JOIN pg_class AS s USING (oid)
WHERE s.relkind = 'S'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = s.oid AND deptype = 'e')
ORDER BY s.oid
