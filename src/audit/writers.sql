-- The roles that may write the extension's sequences, but do not administer it.
SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
       string_agg(DISTINCT c.oid::regclass::text, ', ') AS sequences
FROM pg_extension
JOIN pg_class AS c ON c.oid = ANY (extconfig)
CROSS JOIN aclexplode(c.relacl)
WHERE extname = 'sequencer' AND privilege_type = 'UPDATE' AND grantee <> c.relowner
  AND (grantee = 0 OR NOT pg_has_role(grantee, extowner, 'USAGE') AND NOT pg_has_role(grantee, 'pg_database_owner', 'USAGE'))
GROUP BY grantee
