-- How to drop and create the views, triggers and the like among the objects $1: all that take no
-- time to create.
SELECT given.*, 'definition' AS kind,
       coalesce(how.drop, format('DROP %s %s', how.keyword, what.identity)) AS drop,
       rtrim(how.create, E';\n') AS create,
       coalesce(c.relkind = 'm' AND c.relispopulated, false) AS is_populated,
       how.keyword IS NOT DISTINCT FROM 'STATISTICS' AS is_statistics,
       '{}'::text[] AS blockers, '{}'::text[] AS online_blockers
FROM json_to_recordset($1::json) AS given (classid oid, objid oid, objsubid int)
CROSS JOIN pg_identify_object(given.classid, given.objid, 0) AS what
LEFT JOIN pg_class AS c ON given.classid = c.tableoid AND c.oid = given.objid
CROSS JOIN LATERAL (
    SELECT upper(what.type), NULL, concat(
        'CREATE ', upper(what.type), ' ', what.identity,
        (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = c.relam),
        (SELECT ' WITH (' || string_agg(format('%s%I = %L', prefix, option_name, option_value), ', ') || ')'
         FROM (SELECT '', c.reloptions UNION ALL SELECT 'toast.', reloptions FROM pg_class WHERE oid = c.reltoastrelid)
             AS sets (prefix, options), pg_options_to_table(options)),
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = CASE
             WHEN c.reltablespace = 0 AND c.relkind = 'm' AND current_setting('default_tablespace') <> ''
             THEN (SELECT dattablespace FROM pg_database WHERE datname = current_database())
             ELSE c.reltablespace END),
        E' AS\n', rtrim(pg_get_viewdef(c.oid), ';'),
        CASE c.relkind WHEN 'm' THEN E'\n  WITH NO DATA' END)
    WHERE c.relkind IN ('v', 'm')
    UNION ALL
    SELECT 'RULE', NULL, pg_get_ruledef(given.objid) WHERE given.classid = 'pg_rewrite'::regclass
    UNION ALL
    SELECT 'TRIGGER', NULL, pg_get_triggerdef(given.objid) WHERE given.classid = 'pg_trigger'::regclass
    UNION ALL
    SELECT 'STATISTICS', NULL, pg_get_statisticsobjdef(given.objid) WHERE given.classid = 'pg_statistic_ext'::regclass
    UNION ALL
    SELECT upper(what.type), NULL, pg_get_functiondef(given.objid) WHERE what.type IN ('function', 'procedure')
    UNION ALL
    SELECT 'POLICY', NULL, concat(
        'CREATE POLICY ', what.identity,
        CASE WHEN NOT polpermissive THEN ' AS RESTRICTIVE' END,
        ' FOR ', CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
        ' TO ', coalesce((SELECT string_agg(quote_ident(rolname), ', ' ORDER BY rolname) FROM pg_roles WHERE oid = ANY (polroles)), 'PUBLIC'),
        ' USING (' || pg_get_expr(polqual, polrelid) || ')',
        ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
    FROM pg_policy WHERE given.classid = tableoid AND oid = given.objid
    UNION ALL
    SELECT NULL, alter_column || ' DROP DEFAULT', alter_column || ' SET DEFAULT ' || pg_get_expr(adbin, adrelid)
    FROM pg_attrdef AS ad
    JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
    CROSS JOIN format('ALTER TABLE ONLY %s ALTER COLUMN %I', (pg_identify_object('pg_class'::regclass, adrelid, 0)).identity, attname)
        AS alter_column
    WHERE given.classid = ad.tableoid AND ad.oid = given.objid
    UNION ALL
    -- A publication's column list or row filter. PostgreSQL 14 has neither, nor their catalog
    -- columns, so there before_15 supplies nulls.
    SELECT NULL, format('ALTER PUBLICATION %I DROP TABLE ONLY %s', pubname, prrelid::regclass), concat(
        format('ALTER PUBLICATION %I ADD TABLE ONLY %s', pubname, prrelid::regclass),
        (SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attname) || ')'
         FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (from_15.prattrs)),
        ' WHERE (' || pg_get_expr(from_15.prqual, prrelid) || ')')
    FROM (SELECT NULL::int2vector AS prattrs, NULL::pg_node_tree AS prqual) AS before_15
    CROSS JOIN LATERAL (
        SELECT prpubid, prrelid, prattrs, prqual FROM pg_publication_rel WHERE given.classid = tableoid AND oid = given.objid
    ) AS from_15
    JOIN pg_publication AS p ON p.oid = prpubid
) AS how (keyword, drop, "create")
WHERE given.objsubid = 0
