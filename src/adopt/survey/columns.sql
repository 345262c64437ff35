-- The columns $1, the columns that must be widened with them, and what prevents widening each. $2
-- matches the names of scaffolding. $3 has the types that count as narrow: the integers, or else ulid.
WITH RECURSIVE reached (relid, attnum) AS (
    SELECT objid, objsubid FROM json_to_recordset($1::json) AS given (objid oid, objsubid smallint)
    UNION
    SELECT linked.*
    FROM reached
    JOIN pg_attribute AS a ON a.attrelid = reached.relid AND a.attnum = reached.attnum
    CROSS JOIN LATERAL (
        SELECT c.conrelid, k.referencing
        FROM pg_depend AS d
        JOIN pg_constraint AS c ON d.classid = c.tableoid AND c.oid = d.objid
        CROSS JOIN unnest(c.confkey, c.conkey) AS k (referenced, referencing)
        WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = a.attrelid AND d.refobjsubid = a.attnum
          AND c.confrelid = a.attrelid AND k.referenced = a.attnum
        UNION ALL
        -- An inherited column has the same type in the whole inheritance tree.
        SELECT kin.attrelid, kin.attnum
        FROM pg_attribute AS kin
        WHERE kin.attname = a.attname AND kin.attrelid = ANY (
            ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = a.attrelid)
            || ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = a.attrelid))
    ) AS linked
), published AS MATERIALIZED (
    SELECT t.relid, array_agg(quote_ident(p.pubname) ORDER BY p.pubname) AS names, bool_or(p.pubupdate) AS has_updates
    FROM pg_publication AS p
    CROSS JOIN pg_get_publication_tables(p.pubname::text) AS listed
    CROSS JOIN LATERAL (SELECT listed.relid UNION SELECT relid FROM pg_partition_tree(listed.relid)) AS t (relid)
    GROUP BY t.relid
)
SELECT c.tableoid AS classid, c.oid AS objid, a.attnum AS objsubid,
       own.name AS table,
       quote_ident(a.attname) AS name,
       c.relnamespace::regnamespace AS schema,
       family.ancestors,
       a.attislocal AS is_local,
       a.attlen IN (2, 4) AND 'int4'::regtype = ANY ($3::regtype[]) OR a.atttypid = ANY ($3::regtype[]) AS is_narrow,
       a.attnotnull AND NOT EXISTS (
           SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'n' AND conkey[1] = a.attnum AND NOT convalidated
       ) AS is_not_null,
       a.attacl IS NOT NULL AS has_grants,
       c.relrowsecurity AS has_row_security,
       EXISTS (
           SELECT FROM pg_constraint AS k
           WHERE k.conrelid = c.oid AND k.contype = 'n' AND k.conkey[1] = a.attnum AND k.coninhcount > 0 AND NOT EXISTS (
               SELECT FROM pg_inherits JOIN pg_constraint ON conrelid = inhparent WHERE inhrelid = c.oid AND conname = k.conname)
       ) AS has_own_not_null,
       sequences.is_identity,
       (SELECT json_build_object(
            'sequence', named.name,
            'definition', concat(
                'GENERATED ', CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END,
                ' AS IDENTITY (SEQUENCE NAME ', named.name, ' START ', seqstart, ' INCREMENT ', seqincrement, ' CACHE ', seqcache,
                CASE WHEN seqmin NOT IN (-32768, -2147483648) THEN ' MINVALUE ' || seqmin ELSE ' MINVALUE -9223372036854775808' END,
                CASE WHEN seqmax NOT IN (32767, 2147483647) THEN ' MAXVALUE ' || seqmax ELSE ' MAXVALUE 9223372036854775807' END,
                CASE WHEN seqcycle THEN ' CYCLE' END, ')'),
            'restore_statements', ARRAY(
                SELECT concat('GRANT ', privilege_type, ' ON SEQUENCE ', named.name, ' TO ',
                              CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                              CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) COLLATE "C"
                FROM aclexplode(s.relacl) WHERE grantee <> s.relowner
                UNION ALL
                SELECT format('COMMENT ON SEQUENCE %s IS %L', named.name, it) FROM obj_description(s.oid, 'pg_class') AS it WHERE it IS NOT NULL
                ORDER BY 1),
            'is_shared', EXISTS (SELECT FROM pg_depend WHERE refclassid = s.tableoid AND refobjid = s.oid AND deptype = 'n'))
        FROM pg_depend AS d
        JOIN pg_class AS s ON d.classid = s.tableoid AND s.oid = d.objid
        JOIN pg_sequence ON seqrelid = s.oid
        CROSS JOIN format('%s.%I', s.relnamespace::regnamespace, s.relname) AS named (name)
        WHERE d.refclassid = c.tableoid AND d.refobjid = c.oid AND d.refobjsubid = a.attnum AND d.deptype = 'i') AS identity,
       ARRAY(
           SELECT quote_ident(attname) FROM pg_attribute
           WHERE attrelid = c.oid AND attnum > a.attnum AND NOT attisdropped AND attname !~ $2
       ) AS later_columns,
       EXISTS (
           SELECT FROM pg_subscription_rel WHERE srrelid = c.oid OR srrelid IN (SELECT relid FROM pg_partition_ancestors(c.oid))
       ) AS is_subscribed,
       c.relowner::regrole AS owner,
       pg_has_role(c.relowner, 'USAGE') AS is_owned,
       c.relispartition AS is_partition,
       c.relkind = 'p' AS is_partitioned,
       (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = a.attnum) AS default,
       sequences.owned AS owned_sequences,
       ARRAY(
           SELECT format('%s.%I', r.relnamespace::regnamespace, r.relname)
           FROM pg_constraint AS k JOIN pg_class AS r ON r.oid = k.confrelid
           WHERE k.conrelid = c.oid
       ) || family.ancestors AS references,
       triggers.last AS last_trigger,
       coalesce(published.names, '{}') AS publications,
       (SELECT ARRAY(
            SELECT pg_get_expr(p.relpartbound, p.oid)
            FROM pg_inherits JOIN pg_class AS p ON p.oid = inhrelid
            WHERE inhparent = c.oid)
        FROM pg_partitioned_table
        WHERE partrelid = c.oid AND partstrat <> 'h' AND partattrs[0] = a.attnum) AS bounds,
       ARRAY(
           SELECT DISTINCT CASE WHEN ad.oid IS NULL THEN pg_describe_object(d.classid, d.objid, d.objsubid)
                                ELSE pg_describe_object(c.tableoid, c.oid, ad.adnum) END COLLATE "C"
           FROM pg_depend AS d
           LEFT JOIN pg_attrdef AS ad ON d.classid = ad.tableoid AND ad.oid = d.objid
           LEFT JOIN pg_constraint AS k ON d.classid = k.tableoid AND k.oid = d.objid
           LEFT JOIN pg_class AS i ON d.classid = i.tableoid AND i.oid = d.objid
           WHERE a.attinhcount = 0 AND d.refclassid = c.tableoid AND d.refobjid = c.oid AND d.refobjsubid = a.attnum
             AND (k.contype = 'c' AND k.conname !~ $2 OR ad.adnum <> a.attnum OR d.objsubid > 0 AND i.oid = c.oid
                  OR i.relname !~ $2 AND EXISTS (SELECT FROM pg_index WHERE indexrelid = i.oid AND indexprs IS NOT NULL))
           ORDER BY 1
       ) AS expressions,
       ARRAY(
           SELECT format('it has type %s', format_type(a.atttypid, NULL))
           WHERE a.atttypid <> ALL ($3::regtype[])
           UNION ALL
           SELECT format('its table is of type %s', c.reloftype::regtype) WHERE c.reloftype <> 0
           UNION ALL
           SELECT 'it is generated, by an expression of its present type' WHERE a.attgenerated <> ''
           UNION ALL
           SELECT 'it is inherited from several tables' WHERE a.attinhcount > 1
           UNION ALL
           SELECT 'it is part of the partition key, so its rows must be copied into a new table'
           FROM pg_depend
           WHERE classid = c.tableoid AND objid = c.oid AND objsubid = a.attnum AND refobjid = c.oid AND deptype = 'i'
           UNION ALL
           -- Columns that store this table's row type, even within arrays, domains and other rows.
           (WITH RECURSIVE holders (typid, relid, attnum, relkind) AS (
                SELECT c.reltype, c.oid, 0, c.relkind
                UNION
                SELECT coalesce(holder.reltype, d.objid), holder.oid, d.objsubid, holder.relkind
                FROM holders
                JOIN pg_depend AS d ON d.refclassid = 'pg_type'::regclass AND d.refobjid = holders.typid
                LEFT JOIN pg_class AS holder ON d.classid = holder.tableoid AND holder.oid = d.objid
                WHERE d.classid = 'pg_type'::regclass OR d.objsubid > 0
            )
            SELECT 'rows of its table are stored in ' || pg_describe_object(c.tableoid, relid, holders.attnum)
            FROM holders
            WHERE holders.attnum > 0 AND holders.relkind IN ('r', 'p', 'm', 'i'))
       ) AS blockers,
       ARRAY(
           SELECT 'its table is not an ordinary one'
           WHERE c.relkind = 'f' OR c.relkind = 'r' AND c.relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')
           UNION ALL
           SELECT format('you may not create objects in schema %s', c.relnamespace::regnamespace)
           WHERE NOT has_schema_privilege(c.relnamespace, 'CREATE')
           UNION ALL
           SELECT format('trigger %I has a name that no other can sort after', triggers.last)
           WHERE triggers.last >= '~' AND octet_length(triggers.last) > 44
           UNION ALL
           SELECT 'an index or check of its table takes whole rows, which a shadow would change'
           WHERE EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND concat(indexprs, indpred) LIKE '%:varattno 0 %')
              OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND conbin LIKE '%:varattno 0 %')
           UNION ALL
           -- A subscriber finds a row by its key, or else by all its columns, including the shadow.
           SELECT 'its table is published, and has no key as its replica identity'
           WHERE published.has_updates AND c.relkind = 'r' AND NOT EXISTS (
               SELECT FROM pg_index
               WHERE indrelid = c.oid AND indimmediate
                 AND (indisreplident OR indisprimary AND c.relreplident IN ('d', 'f')))
       ) AS online_blockers
FROM reached
JOIN pg_class AS c ON c.oid = reached.relid
JOIN pg_attribute AS a ON a.attrelid = reached.relid AND a.attnum = reached.attnum
LEFT JOIN published ON published.relid = c.oid
CROSS JOIN format('%s.%I', c.relnamespace::regnamespace, c.relname) AS own (name)
CROSS JOIN LATERAL (
    WITH RECURSIVE line (relid, depth) AS (
        SELECT c.oid, 0
        UNION
        SELECT parent.attrelid, depth + 1
        FROM line
        JOIN pg_inherits ON inhrelid = line.relid
        JOIN pg_attribute AS parent ON parent.attrelid = inhparent AND parent.attname = a.attname
    )
    SELECT coalesce(array_agg(format('%s.%I', relnamespace::regnamespace, relname) ORDER BY depth), '{}')
    FROM line JOIN pg_class ON oid = line.relid
    WHERE depth > 0
) AS family (ancestors)
CROSS JOIN LATERAL (
    SELECT coalesce(bool_or(d.deptype = 'i'), false),
           coalesce(array_agg(format('%s.%I', s.relnamespace::regnamespace, s.relname) ORDER BY s.relname)
                        FILTER (WHERE d.deptype = 'a'), '{}')
    FROM pg_depend AS d
    JOIN pg_class AS s ON d.classid = s.tableoid AND s.oid = d.objid AND s.relkind = 'S'
    WHERE d.refclassid = c.tableoid AND d.refobjid = c.oid AND d.refobjsubid = a.attnum
) AS sequences (is_identity, owned)
CROSS JOIN LATERAL (
    -- The last name among the BEFORE ROW triggers. A partition's triggers count too, since they
    -- fire in one name order with those of the partitioned table.
    SELECT max(t.tgname)
    FROM pg_trigger AS t JOIN pg_proc AS p ON p.oid = t.tgfoid
    WHERE t.tgrelid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid) WHERE c.relkind = 'p'))
      AND t.tgtype & 3 = 3 AND p.proname !~ $2
) AS triggers (last)
ORDER BY coalesce(family.ancestors[cardinality(family.ancestors)], own.name) COLLATE "C",
         cardinality(family.ancestors), own.name COLLATE "C", a.attnum
