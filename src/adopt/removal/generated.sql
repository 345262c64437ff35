-- The integer, uuid and ulid columns whose default is a plain call of one of the extension's generators.
SELECT d.oid AS default_oid, c.tableoid AS classid, c.oid AS objid, a.attnum AS objsubid,
       format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
       quote_ident(a.attname) AS column,
       call AS default,
       a.attlen < 16 AS is_integer,
       a.attnotnull AND c.relkind = 'r' AND NOT EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent)) AS can_be_identity,
       EXISTS (
           SELECT FROM pg_inherits JOIN pg_attribute AS parent ON parent.attrelid = inhparent AND parent.attname = a.attname
           WHERE inhrelid = c.oid AND parent.atthasdef
       ) AS is_inherited,
       (SELECT name
        FROM generate_series(0, 1000) AS n,
             format('%s.%I', c.relnamespace::regnamespace, concat(substring(c.relname || '_' || a.attname FOR 56)::name, '_seq', nullif(n, 0))) AS name
        WHERE NOT EXISTS (SELECT FROM pg_class AS r WHERE r.relnamespace = c.relnamespace AND r.relname = (parse_ident(name))[2]::name)
        LIMIT 1) AS sequence,
       ARRAY(
           SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
           FROM (SELECT c.relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = c.oid) AS lists (acl), aclexplode(acl)
           WHERE privilege_type = 'INSERT' AND grantee <> c.relowner
       ) AS writers,
       c.relowner::regrole AS owner,
       CASE WHEN current_setting('server_version_num')::int >= 180000 THEN 'pg_catalog.uuidv7()' ELSE 'pg_catalog.gen_random_uuid()' END AS uuid_default
FROM pg_attrdef AS d
JOIN pg_class AS c ON c.oid = d.adrelid AND c.relkind IN ('r', 'p')
JOIN pg_attribute AS a ON a.attrelid = d.adrelid AND a.attnum = d.adnum AND a.attgenerated = ''
CROSS JOIN pg_get_expr(d.adbin, d.adrelid) AS call
WHERE d.oid IN (
          SELECT objid FROM pg_depend JOIN pg_proc AS f ON refclassid = f.tableoid AND refobjid = f.oid
          WHERE classid = 'pg_attrdef'::regclass AND f.probin ~ '(^|/)sequencer$')
  AND a.atttypid IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype, 'uuid'::regtype, ($1 || 'ulid')::regtype)
  -- It may have constants for arguments, and a cast.
  AND starts_with(ltrim(call, '('), $1)
  AND regexp_replace(substr(ltrim(call, '('), length($1) + 1), $$'([^']|'')*'$$, '', 'g')
      ~ '^((snowflake|ticket)_(nextval|generate)|(snowflake|ulid)_generate_ordered|(ulid|uuidv7)_generate)\((layout => |\(*(::[^()]+\)?)*)*\)(\)::[^ ]+)?$'
ORDER BY c.oid::regclass::text COLLATE "C", a.attnum
