-- The checks and generated columns through which a table's owner could act with the caller's rights.
-- ALTER TABLE evaluates them as the caller. That is safe if the owner has those rights anyway, or
-- if all that they call is immutable and belongs to a role that has.
SELECT DISTINCT ON (classid, objid, objsubid) classid, objid, objsubid,
       format('it would run %s with your rights, for role %s; plan and run this as that role', code, c.relowner::regrole) AS blocker
FROM (
    SELECT tableoid, oid, 0, conrelid, conbin FROM pg_constraint WHERE contype = 'c'
    UNION ALL
    SELECT 'pg_class'::regclass, adrelid, adnum, adrelid, adbin
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated <> ''
) AS expression (classid, objid, objsubid, relid, tree)
JOIN pg_class AS c ON c.oid = relid
CROSS JOIN regexp_matches(tree::text, ':(funcid|opfuncid|resulttype) ([0-9]+) ', 'g') AS part
CROSS JOIN LATERAL (
    SELECT pg_describe_object(tableoid, oid, 0) FROM pg_proc
    WHERE part[1] <> 'resulttype' AND oid = part[2]::oid
      AND (NOT pg_has_role(proowner, current_user, 'USAGE') OR part[1] = 'funcid' AND provolatile <> 'i')
    UNION ALL
    SELECT 'the checks of ' || pg_describe_object(tableoid, oid, 0) FROM pg_type
    WHERE part[1] = 'resulttype' AND oid = part[2]::oid AND typtype = 'd' AND NOT pg_has_role(typowner, current_user, 'USAGE')
) AS called (code)
WHERE NOT pg_has_role(c.relowner, current_user, 'USAGE')
ORDER BY classid, objid, objsubid, code COLLATE "C"
