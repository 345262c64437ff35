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
), feeding (oid, is_identity, is_drawn_from) AS (
    SELECT refobjid, false, true FROM pg_depend JOIN columns ON classid = 'pg_attrdef'::regclass AND objid = default_oid
    WHERE refclassid = 'pg_class'::regclass
    UNION
    SELECT objid, deptype = 'i', false FROM pg_depend JOIN columns ON refobjid = attrelid AND refobjsubid = attnum
    WHERE refclassid = 'pg_class'::regclass AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
), texts (classid, objid, text) AS (
    -- A name that stays text until run time leaves no dependency, so we search the source for it.
    -- The patterns with 2205 find casts to regclass.
    SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef
    WHERE adbin ~ ':(func)?resulttype 2205 ' AND oid NOT IN (SELECT default_oid FROM columns WHERE default_oid > 0)
    UNION ALL
    SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 AND ev_action ~ ':(func)?resulttype 2205 '
    UNION ALL
    SELECT tableoid, oid, prosrc FROM pg_proc WHERE oid >= 16384 AND prosrc ~* 'val|ticket'
), mentions AS MATERIALIZED (
    SELECT DISTINCT classid, objid,
           coalesce(nullif(replace(parts[2], '""', '"'), ''), lower(parts[3]))::name AS relname,
           coalesce(replace(substring(parts[1] FROM '^"(.*)"$'), '""', '"'), lower(parts[1]))::name AS nspname
    FROM texts
    CROSS JOIN regexp_matches(text, $$'(?:("(?:[^"]|"")+"|[^'".\s(),]+)\.)?(?:"((?:[^"]|"")+)"|([^'".\s(),]+))(?=')$$, 'g') AS parts
)
SELECT format('%s.%I', s.relnamespace::regnamespace, s.relname) AS name,
       is_identity,
       is_drawn_from,
       ARRAY(
           SELECT objid::regprocedure::text COLLATE "C" FROM unnest(named.classes, named.ids) AS users (classid, objid)
           WHERE classid = 'pg_proc'::regclass
           ORDER BY 1
       ) AS named_by,
       ARRAY(
           SELECT format('it belongs to role %s', s.relowner::regrole) WHERE NOT pg_has_role(s.relowner, 'USAGE')
           UNION
           SELECT 'it is also used by ' || pg_describe_object(classid, objid, objsubid)
           FROM pg_depend
           WHERE refclassid = s.tableoid AND refobjid = s.oid AND deptype = 'n'
             AND NOT (classid = 'pg_attrdef'::regclass AND objid IN (SELECT default_oid FROM columns WHERE default_oid > 0))
           UNION
           SELECT 'it is also used by ' || pg_describe_object(classid, objid, 0)
           FROM unnest(named.classes, named.ids) AS users (classid, objid)
           WHERE classid <> 'pg_proc'::regclass
           ORDER BY 1
       ) AS blockers
FROM (SELECT oid, bool_or(is_identity), bool_or(is_drawn_from) FROM feeding GROUP BY oid) AS old (oid, is_identity, is_drawn_from)
JOIN pg_class AS s USING (oid)
JOIN pg_namespace AS n ON n.oid = s.relnamespace
CROSS JOIN LATERAL (
    SELECT array_agg(classid), array_agg(objid)
    FROM mentions
    WHERE mentions.relname = s.relname AND coalesce(mentions.nspname = n.nspname, true)
) AS named (classes, ids)
WHERE s.relkind = 'S'
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = s.tableoid AND objid = s.oid AND deptype = 'e')
ORDER BY n.nspname, s.relname
