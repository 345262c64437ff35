-- The strongest value that ALTER DATABASE and ALTER ROLE give setting $1 in database $2 for role $3.
SELECT substr(item, length($1) + 2) AS value, setrole <> 0 AS is_for_role, setdatabase <> 0 AS is_for_database
FROM pg_db_role_setting, unnest(setconfig) WITH ORDINALITY AS items (item, place)
WHERE setdatabase IN (0, $2::oid) AND setrole IN (0, $3::oid)
  AND lower(split_part(item, '=', 1) COLLATE "C") = $1
ORDER BY is_for_role DESC, is_for_database DESC, place DESC
LIMIT 1
