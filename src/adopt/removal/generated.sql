-- The integer, uuid and ulid columns whose default is a plain call of one of the extension's generators.
-- $1 qualifies the extension's names. A column's root is the topmost column that it inherits from.
SELECT d.oid AS default_oid,
       root.tableoid AS classid, root.oid AS objid, (SELECT attnum FROM pg_attribute WHERE attrelid = root.oid AND attname = a.attname) AS objsubid,
       format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
       quote_ident(a.attname) AS column,
       call AS default,
       a.attlen < 16 AS is_integer,
       a.attnotnull AND c.relkind = 'r' AND NOT EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent)) AS can_be_identity,
       format('%s.%I', root.relnamespace::regnamespace, root.relname) AS root,
       root.relowner::regrole AS owner,
       root.relforcerowsecurity AS forces_row_security,
       (SELECT name
        FROM generate_series(0, 1000) AS n,
             format('%s.%I', root.relnamespace::regnamespace, concat(substring(root.relname || '_' || a.attname FOR 56)::name, '_seq', nullif(n, 0))) AS name
        WHERE NOT EXISTS (SELECT FROM pg_class AS r WHERE r.relnamespace = root.relnamespace AND r.relname = (parse_ident(name))[2]::name)
        LIMIT 1) AS sequence,
       (SELECT refobjid::regclass::text FROM pg_depend AS own JOIN pg_sequence ON refclassid = 'pg_class'::regclass AND refobjid = seqrelid
        WHERE classid = d.tableoid AND objid = d.oid
          AND EXISTS (SELECT FROM pg_depend WHERE refclassid = own.refclassid AND refobjid = own.refobjid AND objid <> d.oid AND deptype = 'n')
        LIMIT 1) AS shared_ticket,
       ARRAY(
           WITH RECURSIVE entrances (relid) AS (
               SELECT c.oid
               UNION
               SELECT ev_class FROM entrances JOIN pg_depend ON refclassid = c.tableoid AND refobjid = relid
               JOIN pg_rewrite AS rule ON classid = rule.tableoid AND objid = rule.oid
               JOIN pg_class AS view ON view.oid = ev_class AND has_any_column_privilege(view.relowner, relid, 'INSERT')
           )
           SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
           FROM entrances,
                LATERAL (SELECT coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = relid
                         UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = relid) AS lists (acl),
                aclexplode(acl)
           WHERE privilege_type = 'INSERT' AND grantee <> root.relowner
       ) AS writers,
       current_setting('server_version_num')::int >= 180000 AS has_uuidv7
FROM pg_attrdef AS d
JOIN pg_class AS c ON c.oid = d.adrelid AND c.relkind IN ('r', 'p')
JOIN pg_attribute AS a ON a.attrelid = d.adrelid AND a.attnum = d.adnum AND a.attgenerated = ''
JOIN pg_class AS root ON root.oid = (
    WITH RECURSIVE ancestors (relid, depth) AS (
        SELECT c.oid, 0
        UNION
        SELECT inhparent, depth + 1 FROM ancestors JOIN pg_inherits ON inhrelid = relid
        JOIN pg_attribute ON attrelid = inhparent AND attname = a.attname
    )
    SELECT relid FROM ancestors ORDER BY depth DESC, relid LIMIT 1)
CROSS JOIN pg_get_expr(d.adbin, d.adrelid) AS call
WHERE d.oid IN (
          SELECT objid FROM pg_depend JOIN pg_proc AS f ON refclassid = f.tableoid AND refobjid = f.oid
          WHERE classid = 'pg_attrdef'::regclass AND f.probin ~ '(^|/)sequencer$')
  AND a.atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype, 'uuid'::regtype, ($1 || 'ulid')::regtype)
  -- The plan runs the call once, so it may have only a constant for its argument, and built-in casts.
  AND starts_with(ltrim(call, '('), $1) AND call NOT LIKE '%::text)::regclass%'
  AND replace(regexp_replace(substr(ltrim(call, '('), length($1) + 1), $$'([^']|'')*'$$, '', 'g'), $1 || 'snowflake_layout', 'text')
      ~ '^((snowflake|ticket)_(nextval|generate)|(snowflake|ulid)_generate_ordered|(ulid|uuidv7)_generate)\((layout => )?\(*(\)|::(text|regclass|uuid|bigint|integer|smallint)\M)*$'
  AND NOT EXISTS (
      SELECT FROM pg_depend JOIN pg_proc AS f ON refclassid = f.tableoid AND refobjid = f.oid
      WHERE classid = d.tableoid AND objid = d.oid AND coalesce(f.probin !~ '(^|/)sequencer$', true))
ORDER BY c.oid::regclass::text COLLATE "C", a.attnum
