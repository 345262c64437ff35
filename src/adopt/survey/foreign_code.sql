-- The reasons why the caller must not run a plan on the objects $1, as sentences.
--
-- ALTER TABLE, and the queries that check foreign keys, evaluate a table's expressions as the
-- caller. Recreating a view or the like evaluates the checks of domains. That is safe if the
-- object's owner has the caller's rights anyway, or if the owner cannot choose any of that code.
WITH RECURSIVE given AS (
    SELECT DISTINCT object.*
    FROM json_to_recordset($1::json) AS given (classid oid, objid oid)
    LEFT JOIN pg_constraint AS k ON (k.tableoid, k.oid) = (classid, objid) AND contype = 'f'
    CROSS JOIN LATERAL (
        VALUES (classid, objid), ('pg_class'::regclass, confrelid), ('pg_class'::regclass, pg_partition_root(conrelid))
    ) AS object (classid, objid)
), of_others AS MATERIALIZED (
    SELECT given.classid, given.objid, owner, c.relnamespace, c.relkind IN ('r', 'p') AS is_table
    FROM given
    LEFT JOIN pg_class AS c ON (c.tableoid, c.oid) = (given.classid, given.objid)
    CROSS JOIN LATERAL (
        SELECT c.relowner WHERE c.oid IS NOT NULL
        UNION
        SELECT proowner FROM pg_proc WHERE (tableoid, oid) = (given.classid, given.objid)
        UNION
        SELECT relowner FROM pg_depend AS d JOIN pg_class AS host ON (host.tableoid, host.oid) = (refclassid, refobjid)
        WHERE (d.classid, d.objid) = (given.classid, given.objid) AND deptype = 'a'
    ) AS owners (owner)
    WHERE NOT pg_has_role(owner, current_user, 'USAGE')
), used (classid, objid, owner, is_evaluated) AS (
    SELECT classid, objid, owner, coalesce(is_table, false) FROM of_others
    UNION
    SELECT next.classid, next.objid, used.owner, next.is_evaluated
    FROM used
    CROSS JOIN LATERAL (
        -- The types, operators and functions that the object uses.
        SELECT refclassid, refobjid, true FROM pg_depend
        WHERE (classid, objid) = (used.classid, used.objid)
          AND (refclassid = 'pg_type'::regclass OR used.is_evaluated AND refclassid IN ('pg_operator'::regclass, 'pg_proc'::regclass))
        UNION ALL
        -- The object's parts: a view's rule, and a table's indexes, checks, statistics and
        -- generated columns.
        SELECT d.classid, d.objid, d.classid <> 'pg_rewrite'::regclass
               AND (d.classid <> 'pg_attrdef'::regclass OR d.deptype = 'i')
        FROM pg_depend AS d
        WHERE (refclassid, refobjid) = (used.classid, used.objid) AND d.deptype IN ('a', 'i')
          AND d.classid = ANY ('{pg_attrdef,pg_class,pg_constraint,pg_rewrite,pg_statistic_ext}'::regclass[])
        UNION ALL
        SELECT tableoid, oid, true FROM pg_cast WHERE used.classid = 'pg_type'::regclass AND used.objid IN (castsource, casttarget)
        UNION ALL
        SELECT 'pg_type'::regclass, atttypid, true
        FROM pg_type AS t JOIN pg_attribute ON attrelid = t.typrelid AND atttypid <> 0 WHERE (t.tableoid, t.oid) = (used.classid, used.objid)
    ) AS next (classid, objid, is_evaluated)
), code (classid, objid, owner) AS (
    SELECT classid, objid, owner FROM used
    LEFT JOIN pg_proc AS p ON (p.tableoid, p.oid) = (classid, objid)
    LEFT JOIN pg_operator AS o ON (o.tableoid, o.oid) = (classid, objid)
    -- A domain counts as code, since it can be given a check while the plan holds its locks.
    LEFT JOIN pg_type AS t ON (t.tableoid, t.oid) = (classid, objid) AND typtype = 'd'
    WHERE is_evaluated AND NOT pg_has_role(coalesce(proowner, oprowner, typowner), current_user, 'USAGE')
      AND NOT EXISTS (SELECT FROM pg_depend AS d WHERE (d.classid, d.objid) = (p.tableoid, p.oid) AND deptype = 'i')
    UNION ALL
    -- Built-in functions leave no dependency, and some of them run queries or a domain's checks.
    SELECT p.tableoid, p.oid, owner FROM used
    JOIN pg_constraint AS k ON (k.tableoid, k.oid) = (classid, objid)
    CROSS JOIN regexp_matches(k.conbin::text, ':(?:op)?funcid ([0-9]+) ', 'g') AS part
    JOIN pg_proc AS p ON p.oid = part[1]::oid AND (provolatile = 'v' OR proname LIKE '%\_to\_xml%' OR proargtypes[0] = 'cstring'::regtype)
)
SELECT reason FROM (
    SELECT format('The plan could run %s with your rights, for role %s.', pg_describe_object(classid, objid, 0), owner::regrole) FROM code
    UNION
    SELECT format('Part of the plan runs as role %s, which lacks USAGE on schema %s.', owner::regrole, relnamespace::regnamespace)
    FROM of_others WHERE is_table AND NOT has_schema_privilege(owner, relnamespace, 'USAGE')
) AS reasons (reason)
ORDER BY reason COLLATE "C"
