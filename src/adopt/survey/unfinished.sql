-- The caller's constraints and materialized views whose comments start with the reminder text $2.
-- Any object's owner can write such a comment, so it counts only on objects that a plan for the
-- tables $1 could have rebuilt: those tables, their inheritance trees, and all their dependents.
WITH RECURSIVE scope (classid, objid) AS (
    SELECT 'pg_class'::regclass::oid, json_array_elements_text($1::json)::oid
    UNION
    SELECT next.*
    FROM scope
    CROSS JOIN LATERAL (
        SELECT classid, objid FROM pg_depend WHERE refclassid = scope.classid AND refobjid = scope.objid
        UNION ALL
        -- From a rule to its view, and from a foreign key to its table.
        SELECT refclassid, refobjid FROM pg_depend
        WHERE classid = scope.classid AND objid = scope.objid AND deptype IN ('a', 'i')
          AND scope.classid IN ('pg_rewrite'::regclass, 'pg_constraint'::regclass)
        UNION ALL
        SELECT scope.classid, inhparent FROM pg_inherits WHERE inhrelid = scope.objid AND scope.classid = 'pg_class'::regclass
    ) AS next
)
SELECT d.classoid AS classid, d.objoid AS objid, d.objsubid,
       format('%s.%I', c.relnamespace::regnamespace, c.relname) AS relation,
       quote_ident(k.conname) AS constraint,
       d.description AS comment,
       concat(regexp_replace(pg_get_constraintdef(k.oid), ' NOT VALID$', '')) AS definition,
       coalesce(k.convalidated, false) AS is_valid,
       r.relnamespace::regnamespace || '.' || quote_ident(r.relname) AS references,
       ARRAY(
           SELECT format('%s.%I', a.relnamespace::regnamespace, a.relname)
           FROM pg_partition_ancestors(c.oid) WITH ORDINALITY AS line (relid, place)
           JOIN pg_class AS a ON a.oid = line.relid
           WHERE k.contype = 'f' AND a.oid <> c.oid
           ORDER BY place
       ) AS ancestors,
       ARRAY(
           WITH RECURSIVE sources (relid) AS (
               SELECT c.oid
               UNION
               SELECT refobjid
               FROM sources
               JOIN pg_rewrite AS rule ON rule.ev_class = sources.relid AND rule.rulename = '_RETURN'
               JOIN pg_depend ON classid = rule.tableoid AND objid = rule.oid AND refclassid = c.tableoid
           )
           SELECT format('%s.%I', relnamespace::regnamespace, relname)
           FROM sources JOIN pg_class ON oid = sources.relid AND relkind = 'm' AND oid <> c.oid
       ) AS needs
FROM pg_description AS d
LEFT JOIN pg_constraint AS k ON d.classoid = k.tableoid AND k.oid = d.objoid AND k.contype IN ('c', 'f')
JOIN pg_class AS c ON c.oid = coalesce(k.conrelid, CASE WHEN d.classoid = 'pg_class'::regclass THEN d.objoid END)
LEFT JOIN pg_class AS r ON r.oid = k.confrelid
WHERE starts_with(d.description, $2) AND d.objsubid = 0 AND (k.oid IS NOT NULL OR c.relkind = 'm')
  AND pg_has_role(c.relowner, 'USAGE') AND NOT pg_is_other_temp_schema(c.relnamespace)
  AND (d.classoid, d.objoid) IN (TABLE scope)
ORDER BY k.conname NULLS FIRST, c.relname
