-- Column $2 of table $1, the columns that must be as wide, and what prevents widening each.
WITH RECURSIVE reached (relid, attnum) AS (
    SELECT attrelid, attnum FROM pg_attribute WHERE attrelid = $1::oid AND attname = $2::name
    UNION
    SELECT linked.*
    FROM reached
    JOIN pg_attribute AS a ON a.attrelid = reached.relid AND a.attnum = reached.attnum
    CROSS JOIN LATERAL (
        SELECT c.conrelid, k.referencing
        FROM pg_constraint AS c, unnest(c.confkey, c.conkey) AS k (referenced, referencing)
        WHERE c.contype = 'f' AND c.confrelid = a.attrelid AND k.referenced = a.attnum
        UNION ALL
        -- An inherited column has one type in the whole family.
        SELECT kin.attrelid, kin.attnum
        FROM pg_attribute AS kin
        WHERE kin.attname = a.attname AND kin.attrelid = ANY (
            ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = a.attrelid)
            || ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = a.attrelid))
    ) AS linked
)
SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
       quote_ident(a.attname) AS column,
       a.attinhcount > 0 AS is_inherited,
       a.attlen IN (2, 4) AS is_narrow,
       ARRAY(
           SELECT pg_describe_object(d.classid, d.objid, 0)
           FROM pg_depend AS d
           WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid AND d.refobjsubid = a.attnum
             AND (d.classid = 'pg_constraint'::regclass
                      AND EXISTS (SELECT FROM pg_constraint WHERE oid = d.objid AND contype = 'c')
                  OR d.classid = 'pg_class'::regclass
                      AND EXISTS (SELECT FROM pg_index WHERE indexrelid = d.objid AND indexprs IS NOT NULL))
           GROUP BY 1
           ORDER BY 1
       ) AS expressions,
       ARRAY(
           SELECT format('its table belongs to role %I', pg_get_userbyid(c.relowner))
           WHERE NOT pg_has_role(c.relowner, 'USAGE')
           UNION
           SELECT format('it has type %s', format_type(a.atttypid, NULL))
           WHERE a.atttypid NOT IN ('int2'::regtype, 'int4'::regtype)
           UNION
           SELECT format('its table is of type %s', c.reloftype::regtype) WHERE c.reloftype <> 0
           UNION
           SELECT 'it is generated, by an expression of its present type' WHERE a.attgenerated <> ''
           UNION
           SELECT 'it is inherited from several tables' WHERE a.attinhcount > 1
           UNION
           SELECT 'it is part of the partition key'
           FROM pg_depend
           WHERE classid = 'pg_class'::regclass AND objid = c.oid AND objsubid = a.attnum
             AND refobjid = c.oid AND deptype = 'i'
           UNION
           SELECT 'it is used by ' || CASE WHEN r.rulename = '_RETURN'
                                           THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
                                           ELSE pg_describe_object(d.classid, d.objid, d.objsubid) END
           FROM pg_depend AS d
           LEFT JOIN pg_rewrite AS r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
           LEFT JOIN pg_attrdef AS ad ON d.classid = 'pg_attrdef'::regclass AND ad.oid = d.objid
           WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid AND d.refobjsubid = a.attnum
             AND (d.classid = ANY ('{pg_rewrite,pg_trigger,pg_policy,pg_proc,pg_publication_rel}'::regclass[])
                  -- A generated column, as PostgreSQL 14 records it and as later versions do.
                  OR d.classid = 'pg_class'::regclass AND d.objsubid > 0
                  OR ad.adnum <> a.attnum)
           UNION
           (WITH RECURSIVE holders (relid, attnum) AS (
                SELECT c.oid, 0
                UNION
                SELECT d.objid, d.objsubid
                FROM holders
                JOIN pg_class AS held ON held.oid = holders.relid
                JOIN pg_type AS t ON t.oid = held.reltype
                JOIN pg_depend AS d ON d.refclassid = 'pg_type'::regclass AND d.refobjid IN (t.oid, t.typarray)
                WHERE d.classid = 'pg_class'::regclass AND d.objsubid > 0
            )
            SELECT 'rows of its table are stored in ' || pg_describe_object('pg_class'::regclass, relid, holders.attnum)
            FROM holders
            JOIN pg_class AS holder ON holder.oid = holders.relid
            WHERE holders.attnum > 0 AND holder.relkind IN ('r', 'p', 'm'))
           ORDER BY 1
       ) AS blockers
FROM reached
JOIN pg_class AS c ON c.oid = reached.relid
JOIN pg_attribute AS a ON a.attrelid = reached.relid AND a.attnum = reached.attnum
ORDER BY c.oid <> $1::oid, c.oid, a.attnum
