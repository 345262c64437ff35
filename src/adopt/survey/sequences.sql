-- The sequences that the columns $1 and their children own or use, and what else needs them.
WITH RECURSIVE family (relid, attname) AS (
    SELECT attrelid, attname
    FROM json_to_recordset($1::json) AS given (objid oid, objsubid int)
    JOIN pg_attribute ON attrelid = objid AND attnum = objsubid
    UNION
    SELECT inhrelid, attname FROM pg_inherits JOIN family ON inhparent = family.relid
), columns AS MATERIALIZED (
    SELECT a.attrelid, a.attnum, ad.oid AS default_oid
    FROM family
    JOIN pg_attribute AS a ON a.attrelid = family.relid AND a.attname = family.attname
    LEFT JOIN pg_attrdef AS ad ON ad.adrelid = a.attrelid AND ad.adnum = a.attnum
), texts (classid, objid, text) AS (
    -- A name that stays text until run time leaves no dependency, so we search the source for it.
    -- The patterns with 2205 find casts to regclass.
    SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef
    WHERE adbin ~ ':(func)?resulttype 2205 '
    UNION ALL
    SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 AND ev_action ~ ':(func)?resulttype 2205 '
    UNION ALL
    SELECT tableoid, oid, prosrc FROM pg_proc WHERE oid >= 16384 AND prosrc ~* 'val|ticket'
), mentions AS MATERIALIZED (
    SELECT DISTINCT classid, objid,
           classid = 'pg_attrdef'::regclass AND objid IN (SELECT default_oid FROM columns WHERE default_oid > 0) AS is_own,
           coalesce(nullif(replace(parts[2], '""', '"'), ''), lower(parts[3]))::name AS relname,
           coalesce(replace(substring(parts[1] FROM '^"(.*)"$'), '""', '"'), lower(parts[1]))::name AS nspname
    FROM texts
    CROSS JOIN regexp_matches(text, $$'(?:("(?:[^"]|"")+"|[^'".\s(),]+)\.)?(?:"((?:[^"]|"")+)"|([^'".\s(),]+))(?=')$$, 'g') AS parts
), feeding (oid, is_identity, is_drawn_from, is_only_named) AS (
    SELECT refobjid, false, true, false FROM pg_depend JOIN columns ON classid = 'pg_attrdef'::regclass AND objid = default_oid
    WHERE refclassid = 'pg_class'::regclass
    UNION
    SELECT objid, deptype = 'i', false, false FROM pg_depend JOIN columns ON refobjid = attrelid AND refobjsubid = attnum
    WHERE refclassid = 'pg_class'::regclass AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
    UNION
    -- As in nextval('users_seq'::text). An unqualified name is likeliest to be in the table's schema.
    SELECT (SELECT s.oid
            FROM pg_class AS s JOIN pg_namespace AS n ON n.oid = s.relnamespace
            WHERE s.relname = mentions.relname AND s.relkind = 'S' AND coalesce(mentions.nspname = n.nspname, n.oid = c.relnamespace OR n.nspname = 'public')
            ORDER BY n.oid = c.relnamespace DESC LIMIT 1),
           false, false, true
    FROM mentions JOIN columns ON default_oid = objid JOIN pg_class AS c ON c.oid = attrelid
    WHERE is_own
)
SELECT format('%s.%I', s.relnamespace::regnamespace, s.relname) AS name,
       is_identity,
       is_drawn_from,
       is_only_named,
       (SELECT CASE WHEN seqmax IN (32767, 2147483647) AND seqincrement > 0 AND NOT seqcycle THEN 'AS bigint NO MAXVALUE'
                    WHEN seqtypid <> 'int8'::regtype THEN 'AS bigint' END
        FROM pg_sequence WHERE seqrelid = s.oid) AS widening,
       pg_has_role(s.relowner, 'USAGE') AS is_owned,
       ARRAY(
           SELECT pg_describe_object(classid, objid, 0) COLLATE "C"
           FROM mentions
           WHERE NOT is_own AND mentions.relname = s.relname AND coalesce(mentions.nspname = n.nspname, true)
           ORDER BY 1
       ) AS named_by,
       coalesce(others.all, '{}') AS needed_by,
       ARRAY(
           SELECT format('it belongs to role %s', s.relowner::regrole) WHERE NOT pg_has_role(s.relowner, 'USAGE')
           UNION ALL
           -- These would follow the sequence to a new name.
           SELECT 'it is also used by ' || unnest(CASE WHEN is_identity THEN others.all ELSE others.by_currval END)
       ) AS blockers
FROM (
    SELECT oid, bool_or(is_identity), bool_or(is_drawn_from), bool_and(is_only_named) FROM feeding GROUP BY oid
) AS old (oid, is_identity, is_drawn_from, is_only_named)
JOIN pg_class AS s USING (oid)
JOIN pg_namespace AS n ON n.oid = s.relnamespace
CROSS JOIN LATERAL (
    SELECT array_agg(DISTINCT description),
           array_agg(DISTINCT description) FILTER (WHERE concat(adbin, ev_action, prosqlbody) LIKE '%:funcid ' || 'currval'::regproc::oid || ' %')
    FROM pg_depend AS d
    CROSS JOIN pg_describe_object(d.classid, d.objid, d.objsubid) AS description
    LEFT JOIN pg_attrdef AS ad ON d.classid = ad.tableoid AND ad.oid = d.objid
    LEFT JOIN pg_rewrite AS rule ON d.classid = rule.tableoid AND rule.oid = d.objid
    LEFT JOIN pg_proc AS p ON d.classid = p.tableoid AND p.oid = d.objid
    WHERE d.refclassid = s.tableoid AND d.refobjid = s.oid AND d.deptype = 'n'
      AND NOT EXISTS (SELECT FROM columns WHERE default_oid = ad.oid)
) AS others ("all", by_currval)
WHERE s.relkind = 'S'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = s.tableoid AND objid = s.oid AND deptype = 'e')
ORDER BY n.nspname, s.relname
