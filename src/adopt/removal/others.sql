-- The objects that use the extension in a way that the plan cannot convert. It converts the defaults
-- $1, the ulid columns of tables, and what only compares or indexes those. $2 qualifies the extension's names.
WITH members (classid, objid) AS MATERIALIZED (
    SELECT classid, objid FROM pg_depend JOIN pg_extension AS e ON refclassid = e.tableoid AND refobjid = e.oid
    WHERE extname = 'sequencer' AND deptype = 'e'
), uses AS (
    SELECT d.*
    FROM members JOIN pg_depend AS d ON (d.refclassid, d.refobjid) = (members.classid, members.objid)
    WHERE d.deptype = 'n' AND (d.classid, d.objid) NOT IN (TABLE members)
      AND d.classid NOT IN ('pg_amop'::regclass, 'pg_amproc'::regclass)
)
SELECT CASE WHEN rule.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, rule.ev_class, 0)
            ELSE pg_describe_object(d.classid, d.objid, d.objsubid) END COLLATE "C" AS description
FROM uses AS d
LEFT JOIN pg_rewrite AS rule ON d.classid = rule.tableoid AND rule.oid = d.objid
LEFT JOIN pg_class AS c ON d.classid = c.tableoid AND c.oid = d.objid
WHERE NOT (d.classid = 'pg_attrdef'::regclass AND d.objid IN (SELECT json_array_elements_text($1::json)::oid))
  AND NOT EXISTS (SELECT FROM members WHERE objid = rule.ev_class AND classid = 'pg_class'::regclass)
  AND NOT CASE d.refclassid
      WHEN 'pg_type'::regclass THEN coalesce(c.relkind IN ('r', 'p', 'v', 'm', 'i', 'I'), false)
                                    AND (SELECT typname = 'ulid' FROM pg_type WHERE oid = d.refobjid)
      WHEN 'pg_opclass'::regclass THEN (SELECT amname IN ('btree', 'hash') FROM pg_opclass AS class JOIN pg_am ON pg_am.oid = opcmethod WHERE class.oid = d.refobjid)
      -- The plan replaces the operators by their names, so none may be another extension's.
      WHEN 'pg_operator'::regclass THEN d.classid = 'pg_constraint'::regclass OR NOT EXISTS (
          SELECT FROM pg_depend AS other
          WHERE (other.classid, other.objid, other.refclassid) = (d.classid, d.objid, d.refclassid)
            AND (other.refclassid, other.refobjid) NOT IN (TABLE members))
      ELSE false END
UNION
-- A uuid is written differently. These have a ulid constant, or turn a ulid into text.
SELECT CASE WHEN classid = 'pg_rewrite'::regclass THEN pg_describe_object('pg_class'::regclass, host, 0) ELSE pg_describe_object(classid, objid, 0) END
FROM (
    SELECT tableoid, oid, ev_class, ev_action::text FROM pg_rewrite WHERE oid >= 16384
    UNION ALL SELECT tableoid, oid, 0, conbin::text FROM pg_constraint
    UNION ALL SELECT tableoid, oid, 0, adbin::text FROM pg_attrdef
    UNION ALL SELECT tableoid, oid, 0, concat(polqual, polwithcheck) FROM pg_policy
    UNION ALL SELECT 'pg_class'::regclass, indexrelid, 0, concat(indexprs, indpred) FROM pg_index
) AS trees (classid, objid, host, tree)
WHERE tree ~ (
    SELECT format(':consttype %1$s |(COERCEVIAIO :arg |funcid (%2$s) [^{]*:args \((\{[^{}]*\} )*)\{VAR [^}]*:vartype %1$s ',
                  ($2 || 'ulid')::regtype::oid, string_agg(oid::text, '|'))
    FROM pg_proc WHERE oid < 16384 AND proname ~ '^(concat|concat_ws|format|anytextcat|textanycat|to_jsonb?|jsonb?_build_.*)$')
UNION
-- A function's body leaves no dependency, so we search its text.
SELECT pg_describe_object(p.tableoid, p.oid, 0)
FROM pg_proc AS p
WHERE p.oid >= 16384 AND p.probin IS NULL AND (p.tableoid, p.oid) NOT IN (TABLE members)
  AND p.prosrc ~* (
      SELECT '\m(' || string_agg(DISTINCT proname, '|') || ')\s*\(|::\s*ulid\M|\mas\s+ulid\s*\)|(\mdeclare|;)\s*(?!return\M)\w+\s+ulid\M'
      FROM members JOIN pg_proc ON classid = pg_proc.tableoid AND objid = oid WHERE prokind <> 'a')
UNION
SELECT pg_describe_object('pg_class'::regclass, attrelid, attnum)
FROM members JOIN pg_type AS t ON classid = t.tableoid AND objid = t.oid JOIN pg_attribute ON atttypid = t.typarray
WHERE attrelid >= 16384 AND NOT attisdropped
ORDER BY 1
