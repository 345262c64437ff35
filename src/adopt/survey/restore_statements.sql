-- For each of the objects $1, the statements that restore its owner, grants, settings, comments and
-- security labels once it has been created again.
WITH parts AS MATERIALIZED (
    SELECT given.*, part.*, what.identity,
           CASE WHEN part.subid > 0 THEN 'COLUMN'
                WHEN what.type = 'table constraint' THEN 'CONSTRAINT'
                WHEN what.type = 'statistics object' THEN 'STATISTICS'
                ELSE upper(what.type) END AS keyword
    FROM json_to_recordset($1::json) AS given (classid oid, objid oid, objsubid int)
    LEFT JOIN pg_class AS c ON given.classid = c.tableoid AND c.oid = given.objid
    CROSS JOIN LATERAL (
        SELECT given.classid, given.objid, given.objsubid
        UNION ALL
        SELECT c.tableoid, attrelid, attnum FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND c.relkind IN ('v', 'm')
        UNION ALL
        SELECT refclassid, refobjid, 0
        FROM pg_depend WHERE c.relkind IN ('i', 'I') AND classid = c.tableoid AND objid = c.oid AND deptype = 'i'
        UNION ALL
        SELECT tableoid, oid, 0 FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND conkey[1] = given.objsubid
    ) AS part (class, id, subid)
    CROSS JOIN pg_identify_object(part.class, part.id, part.subid) AS what
)
SELECT parts.classid, parts.objid, parts.objsubid,
       array_agg(statement ORDER BY rank, parts.subid, keyword COLLATE "C", place, statement COLLATE "C") AS restore_statements,
       array_remove(array_agg(DISTINCT blocker), NULL) AS blockers, '{}'::text[] AS online_blockers
FROM parts
LEFT JOIN pg_class AS c ON parts.class = c.tableoid AND c.oid = parts.id
LEFT JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum = parts.subid
LEFT JOIN pg_index AS i ON i.indexrelid = c.oid
LEFT JOIN pg_proc AS p ON parts.class = p.tableoid AND p.oid = parts.id
LEFT JOIN pg_statistic_ext AS s ON parts.class = s.tableoid AND s.oid = parts.id
LEFT JOIN pg_trigger AS t ON parts.class = t.tableoid AND t.oid = parts.id
LEFT JOIN pg_rewrite AS r ON parts.class = r.tableoid AND r.oid = parts.id
LEFT JOIN pg_constraint AS k ON parts.class = k.tableoid AND k.oid = parts.id
LEFT JOIN pg_class AS host ON host.oid = coalesce(i.indrelid, c.oid, t.tgrelid, r.ev_class, k.conrelid)
CROSS JOIN LATERAL (
    SELECT host.relnamespace::regnamespace || '.' || quote_ident(host.relname),
           CASE WHEN c.relkind IN ('v', 'm') AND parts.subid = 0 THEN c.relowner ELSE p.proowner END,
           CASE WHEN p.oid IS NULL THEN 'r' ELSE 'f' END::"char",
           coalesce(p.proacl, CASE WHEN parts.subid = 0 THEN c.relacl END)
) AS own (host, owner, acl_kind, acl)
CROSS JOIN LATERAL (
    -- Default privileges give these roles rights on the object when the caller creates it.
    SELECT array_agg(DISTINCT grantee)
    FROM pg_default_acl, aclexplode(defaclacl)
    WHERE own.owner IS NOT NULL AND defaclrole = quote_ident(current_user)::regrole AND defaclobjtype = own.acl_kind
      AND defaclnamespace IN (0, coalesce(p.pronamespace, c.relnamespace))
) AS by_default (grantees)
CROSS JOIN LATERAL (
    SELECT 1, 0::bigint, format('ALTER %s %s OWNER TO %s', keyword, identity, coalesce(own.owner, s.stxowner)::regrole), NULL
    WHERE coalesce(own.owner, s.stxowner) IS NOT NULL
    UNION ALL
    SELECT 2, 0, format('REVOKE ALL ON %s %s FROM PUBLIC, %s', CASE own.acl_kind WHEN 'r' THEN 'TABLE' ELSE keyword END, identity,
                        (SELECT string_agg(DISTINCT role::regrole::text, ', ') FROM unnest(own.owner || by_default.grantees) AS role WHERE role <> 0)), NULL
    WHERE own.owner IS NOT NULL AND (own.acl IS NOT NULL OR by_default.grantees IS NOT NULL)
    UNION ALL
    SELECT 3, place,
           CASE WHEN grantor = coalesce(own.owner, c.relowner) THEN statement ELSE format(
               'DO %L', format(
                   'DECLARE was text := current_setting(''role''); BEGIN SET LOCAL ROLE %s; %s; PERFORM set_config(''role'', was, true); END',
                   grantor::regrole, statement)) END,
           CASE WHEN grantor <> coalesce(own.owner, c.relowner) AND NOT pg_has_role(session_user, grantor, 'MEMBER')
                THEN format('role %s has granted rights on it', grantor::regrole) END
    FROM (
        SELECT min(place), grantor, concat(
            'GRANT ', string_agg(concat(privilege_type, ' (' || quote_ident(a.attname) || ')'), ', ' ORDER BY place),
            ' ON ', coalesce('TABLE ' || own.host, keyword || ' ' || identity),
            ' TO ', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
            CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(coalesce(a.attacl, own.acl, CASE WHEN by_default.grantees IS NOT NULL THEN acldefault(own.acl_kind, own.owner) END))
            WITH ORDINALITY AS item (grantor, grantee, privilege_type, is_grantable, place)
        GROUP BY grantor, grantee, is_grantable
    ) AS grants (place, grantor, statement)
    UNION ALL
    SELECT 4, 0, format('ALTER TABLE %s ADD CONSTRAINT %I %s', own.host, k.conname, pg_get_constraintdef(k.oid)), NULL
    -- A NOT NULL constraint, unless inheriting the parent's would restore it in full.
    WHERE k.contype = 'n' AND (k.conislocal OR obj_description(k.oid, 'pg_constraint') IS NOT NULL OR NOT EXISTS (
        SELECT FROM pg_inherits JOIN pg_constraint ON conrelid = inhparent WHERE inhrelid = k.conrelid AND conname = k.conname))
    UNION ALL
    SELECT 4, 0, format('ALTER TABLE ONLY %s ALTER COLUMN %I %s', own.host, a.attname, action), NULL
    FROM unnest(ARRAY[
        -- From PostgreSQL 18 on, NOT NULL is a named constraint, which the branch above restores.
        CASE WHEN a.attnotnull AND current_setting('server_version_num')::int < 180000 THEN 'SET NOT NULL' END,
        'SET STATISTICS ' || nullif(a.attstattarget, -1),
        -- Some PostgreSQL releases store internal options here, with names that start with pg_.
        (SELECT 'SET (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
         FROM pg_options_to_table(a.attoptions) WHERE NOT starts_with(option_name, 'pg_')),
        (SELECT 'SET STORAGE ' || CASE a.attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END
         FROM pg_type WHERE oid = a.atttypid AND typstorage <> a.attstorage),
        'SET COMPRESSION ' || CASE a.attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END
    ]) AS action
    WHERE a.attnum > 0 AND action IS NOT NULL
    UNION ALL
    SELECT 4, 0, format('ALTER TABLE ONLY %s %s', own.host, action), NULL
    FROM unnest(ARRAY[
        CASE WHEN i.indisclustered THEN format('CLUSTER ON %I', c.relname) END,
        CASE WHEN i.indisreplident THEN format('REPLICA IDENTITY USING INDEX %I', c.relname) END,
        CASE coalesce(t.tgenabled, r.ev_enabled) WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END
            || ' ' || keyword || ' ' || quote_ident(coalesce(t.tgname, r.rulename))
    ]) AS action
    WHERE action IS NOT NULL
    UNION ALL
    SELECT 4, 0, format('ALTER %s %s %s', keyword, identity, action), NULL
    FROM (
        SELECT 'SET STATISTICS ' || s.stxstattarget WHERE s.stxstattarget >= 0
        UNION ALL
        SELECT format('ALTER COLUMN %s SET STATISTICS %s', attnum, attstattarget)
        FROM pg_attribute WHERE attrelid = i.indexrelid AND attstattarget >= 0
        UNION ALL
        SELECT 'SET TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE c.relkind = 'I' AND oid = c.reltablespace
        UNION ALL
        SELECT 'DEPENDS ON EXTENSION ' || quote_ident(extname)
        FROM pg_depend AS d JOIN pg_extension AS e ON e.oid = d.refobjid
        WHERE d.classid = parts.class AND d.objid = parts.id AND d.deptype = 'x' AND parts.subid = 0
    ) AS actions (action)
    UNION ALL
    SELECT 5, 0, format('COMMENT ON %s %s IS %L', keyword, identity, description), NULL
    FROM pg_description AS d WHERE d.objoid = parts.id AND d.classoid = parts.class AND d.objsubid = parts.subid
    UNION ALL
    SELECT 5, 0, format('SECURITY LABEL FOR %I ON %s %s IS %L', provider, keyword, identity, label), NULL
    FROM pg_seclabel AS l WHERE l.objoid = parts.id AND l.classoid = parts.class AND l.objsubid = parts.subid
) AS restore (rank, place, statement, blocker)
GROUP BY parts.classid, parts.objid, parts.objsubid
