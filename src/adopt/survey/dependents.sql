-- Every object that depends on the columns $1, directly or not. $2 matches scaffolding's names. An
-- object is listed in place of its parts: a view for its rule and row type, an index for its
-- constraint, and a generated column for its expression.
WITH RECURSIVE seeds AS MATERIALIZED (
    SELECT classid, objid, objsubid, attname, reltype
    FROM json_to_recordset($1::json) AS given (classid oid, objid oid, objsubid int)
    JOIN pg_attribute ON attrelid = objid AND attnum = objsubid
    JOIN pg_class ON oid = objid
), graph (classid, objid, objsubid, needs, is_by_position) AS (
    SELECT classid, objid, objsubid, NULL::text, false FROM seeds
    UNION
    SELECT whole.*, concat_ws('/', graph.classid, graph.objid, graph.objsubid),
           part.is_by_position AND (f.oid IS NULL OR builds_rows OR f.prorettype = part.objid OR part.objid <> ALL (f.proargtypes))
    FROM graph
    LEFT JOIN pg_class AS c ON graph.classid = c.tableoid AND c.oid = graph.objid
    CROSS JOIN LATERAL (
        SELECT graph.classid, graph.objid, graph.objsubid, false
        WHERE c.relkind IN ('v', 'm', 'i', 'I') OR graph.classid = 'pg_proc'::regclass
           OR graph.needs IS NULL OR EXISTS (
               SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = graph.objsubid AND attgenerated <> '')
        UNION ALL
        SELECT t.tableoid, unnest(ARRAY[t.oid, t.typarray]), 0, false
        FROM pg_type AS t WHERE t.oid = c.reltype AND c.relkind IN ('v', 'm') AND graph.objsubid = 0
        UNION ALL
        SELECT refclassid, refobjid, 0, false
        FROM pg_depend WHERE c.relkind IN ('i', 'I') AND classid = c.tableoid AND objid = c.oid AND deptype = 'i'
        UNION ALL
        -- A view stores the column types of a function's rows, but pg_depend may not record that.
        SELECT p.tableoid, p.oid, 0, true
        FROM pg_depend AS d JOIN pg_proc AS p ON d.classid = p.tableoid AND p.oid = d.objid
        WHERE graph.needs IS NULL AND d.refclassid = 'pg_type'::regclass AND d.refobjid = c.reltype AND p.prorettype = c.reltype
        UNION ALL
        -- Any stored expression that names the row type also keeps its column types. Since
        -- PostgreSQL 15.20, ALTER TABLE fails while such an expression exists.
        SELECT t.tableoid, unnest(ARRAY[t.oid, t.typarray]), 0, true FROM pg_type AS t WHERE t.oid = c.reltype AND graph.needs IS NULL
    ) AS part (classid, objid, objsubid, is_by_position)
    JOIN pg_depend AS d ON d.refclassid = part.classid AND d.refobjid = part.objid AND part.objsubid IN (0, d.refobjsubid)
    LEFT JOIN pg_class AS r ON d.classid = r.tableoid AND r.oid = d.objid
    LEFT JOIN pg_rewrite AS rule ON d.classid = rule.tableoid AND rule.oid = d.objid
    LEFT JOIN pg_constraint AS k ON d.classid = k.tableoid AND k.oid = d.objid
    LEFT JOIN pg_attrdef AS ad ON d.classid = ad.tableoid AND ad.oid = d.objid
    LEFT JOIN pg_trigger AS t ON d.classid = t.tableoid AND t.oid = d.objid
    LEFT JOIN pg_proc AS f ON d.classid = f.tableoid AND f.oid = d.objid
    CROSS JOIN textregexeq(concat(f.prosqlbody, f.proargdefaults), format(':(row_typeid|consttype) %s ', part.objid)) AS builds_rows
    CROSS JOIN LATERAL (
        SELECT 'pg_class'::regclass::oid, rule.ev_class, 0 WHERE rule.rulename = '_RETURN'
        UNION ALL
        SELECT 'pg_class'::regclass::oid, k.conindid, 0 WHERE k.contype IN ('p', 'u', 'x')
        UNION ALL
        SELECT 'pg_class'::regclass::oid, attrelid, attnum
        FROM pg_attribute WHERE attrelid = ad.adrelid AND attnum = ad.adnum AND attgenerated <> ''
        UNION ALL
        SELECT d.classid, d.objid, CASE WHEN r.relkind IN ('v', 'm') THEN 0 ELSE d.objsubid END
        LIMIT 1
    ) AS whole (classid, objid, objsubid)
    WHERE (whole.classid, whole.objid, whole.objsubid) <> (graph.classid, graph.objid, graph.objsubid)
      AND (NOT part.is_by_position OR rule.oid IS NOT NULL OR part.classid = 'pg_type'::regclass AND CASE d.classid
          WHEN 'pg_proc'::regclass THEN f.prosqlbody IS NOT NULL OR builds_rows
          WHEN 'pg_class'::regclass THEN r.relkind IN ('i', 'I') AND d.objsubid = 0
          WHEN 'pg_type'::regclass THEN (SELECT typdefaultbin IS NOT NULL FROM pg_type WHERE oid = d.objid)
          ELSE d.classid = ANY ('{pg_attrdef,pg_constraint,pg_policy,pg_statistic_ext,pg_trigger}'::regclass[])
      END)
      -- Skip objects that are parts of a column or a view, or are created with a constraint.
      AND NOT coalesce(
          d.deptype = 'i' OR graph.needs IS NULL AND (r.relkind = 'S' OR ad.adrelid = graph.objid AND ad.adnum = graph.objsubid)
          OR k.contype IN ('n', 't') OR k.contype = 'f' AND k.conparentid <> 0, false)
      AND coalesce(r.relkind = 'i' AND r.relname ~ $2 OR k.conname ~ $2
                   OR (SELECT proname FROM pg_proc WHERE oid = t.tgfoid) ~ $2, false) = false
), found AS (
    SELECT classid, objid, objsubid, array_agg(DISTINCT needs) AS needs, bool_or(is_by_position) AS is_by_position
    FROM graph
    WHERE needs IS NOT NULL
    GROUP BY classid, objid, objsubid
)
SELECT found.classid, found.objid, found.objsubid, found.needs,
       concat_ws('/', found.classid, found.objid, found.objsubid) AS id,
       described AS description,
       host.relnamespace::regnamespace || '.' || quote_ident(host.relname) AS relation,
       CASE found.classid
           WHEN 'pg_class'::regclass THEN coalesce(
               (SELECT NOT attislocal FROM pg_attribute WHERE attrelid = found.objid AND attnum = found.objsubid),
               (SELECT relispartition FROM pg_class WHERE oid = found.objid))
           WHEN 'pg_constraint'::regclass THEN (SELECT NOT conislocal FROM pg_constraint WHERE oid = found.objid)
           WHEN 'pg_trigger'::regclass THEN (SELECT tgparentid <> 0 FROM pg_trigger WHERE oid = found.objid)
           ELSE false
       END AS is_inherited,
       CASE WHEN found.objsubid = 0 THEN (
           SELECT description FROM pg_description WHERE objoid = found.objid AND classoid = found.classid AND objsubid = 0
       ) END AS comment,
       uses.narrow_names,
       ARRAY(
           SELECT DISTINCT format('it takes the rights of role %s', owner::regrole)
           FROM unnest(ARRAY[host.relowner, own.owner]) AS owner WHERE NOT pg_has_role(owner, 'USAGE')
           UNION ALL
           SELECT DISTINCT format('role %s may not create objects in schema %s', creator::regrole, own.schema::regnamespace)
           FROM unnest(ARRAY[quote_ident(current_user)::regrole::oid, own.owner]) AS creator
           WHERE NOT has_schema_privilege(creator, own.schema, 'CREATE') AND NOT current_setting('is_superuser')::boolean
             AND NOT pg_is_other_temp_schema(own.schema)
           UNION ALL
           SELECT 'it is a member of ' || pg_describe_object(refclassid, refobjid, 0)
           FROM pg_depend WHERE classid = found.classid AND objid = found.objid AND deptype = 'e'
           UNION ALL
           SELECT 'it uses a shadow column' WHERE uses.has_shadow
           UNION ALL
           SELECT 'it builds rows of a table that is altered'
           WHERE found.is_by_position AND (found.classid = 'pg_constraint'::regclass OR found.objsubid > 0
                                           OR found.classid = host.tableoid AND found.objid <> host.oid)
           UNION ALL
           SELECT 'it belongs to another session' WHERE pg_is_other_temp_schema(coalesce(own.schema, host.relnamespace))
           UNION ALL
           SELECT DISTINCT format('its owner may not read %s, and so cannot fill it again', d.refobjid::regclass)
           FROM pg_rewrite AS rule JOIN pg_depend AS d ON d.classid = rule.tableoid AND d.objid = rule.oid
           WHERE host.oid = found.objid AND host.relkind = 'm' AND host.relispopulated AND rule.ev_class = host.oid
             AND d.refclassid = host.tableoid AND d.refobjid <> host.oid
             AND CASE WHEN d.refobjsubid > 0 THEN NOT has_column_privilege(host.relowner, d.refobjid, d.refobjsubid::smallint, 'SELECT') END
       ) AS blockers,
       ARRAY(SELECT 'it builds or receives a table''s rows by the order of their columns' WHERE found.is_by_position)
           AS online_blockers
FROM found
CROSS JOIN pg_describe_object(found.classid, found.objid, found.objsubid) AS described
LEFT JOIN pg_class AS host ON host.oid = CASE
    WHEN found.classid = 'pg_class'::regclass
    THEN coalesce((SELECT indrelid FROM pg_index WHERE indexrelid = found.objid), found.objid)
    WHEN found.classid = 'pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_trigger WHERE oid = found.objid)
    ELSE (SELECT min(refobjid) FROM pg_depend
          WHERE classid = found.classid AND objid = found.objid AND refclassid = 'pg_class'::regclass AND deptype = 'a')
END
LEFT JOIN LATERAL (
    SELECT host.relowner, host.relnamespace WHERE found.classid = host.tableoid AND found.objid = host.oid AND found.objsubid = 0
    UNION ALL
    SELECT proowner, pronamespace FROM pg_proc WHERE found.classid = tableoid AND oid = found.objid
    UNION ALL
    SELECT stxowner, stxnamespace FROM pg_statistic_ext WHERE found.classid = tableoid AND oid = found.objid
    UNION ALL
    SELECT pubowner, NULL FROM pg_publication AS p JOIN pg_publication_rel AS r ON r.prpubid = p.oid
    WHERE found.classid = r.tableoid AND r.oid = found.objid
) AS own (owner, schema) ON true
CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(quote_ident(attname)) FILTER (WHERE is_narrow), '{}'), bool_or(attname ~ $2)
    FROM (
        -- A view's column is taken to be narrow if it has a narrow column's name.
        SELECT a.attname, bool_and(CASE
            WHEN r.relkind IN ('v', 'm') THEN a.attname IN (SELECT attname FROM seeds)
            ELSE (r.oid, a.attnum::int) IN (SELECT objid, objsubid FROM seeds) END)
        FROM (
            SELECT found.classid, found.objid
            UNION ALL
            SELECT tableoid, oid FROM pg_rewrite WHERE found.objid = host.oid AND ev_class = host.oid AND rulename = '_RETURN'
            UNION ALL
            SELECT tableoid, oid FROM pg_attrdef WHERE adrelid = found.objid AND adnum = found.objsubid
        ) AS part (classid, objid)
        JOIN pg_depend AS d ON d.classid = part.classid AND d.objid = part.objid AND d.refclassid = 'pg_class'::regclass
        JOIN pg_class AS r ON r.oid = d.refobjid
        JOIN pg_attribute AS a ON a.attrelid = r.oid AND a.attnum = d.refobjsubid
        GROUP BY a.attname
    ) AS used (attname, is_narrow)
) AS uses (narrow_names, has_shadow)
ORDER BY (
    WITH RECURSIVE line (relid) AS (SELECT host.oid UNION SELECT inhparent FROM pg_inherits JOIN line ON inhrelid = relid)
    SELECT count(*) FROM line
), found.objsubid, described COLLATE "C"
