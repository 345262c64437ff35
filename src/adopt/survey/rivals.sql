-- Other roles' functions and operators that take a bigint, and have the names of PostgreSQL's own.
-- An expression that is read again for a wider column could come to mean one of them.
SELECT usage, pg_describe_object(classid, objid, 0) AS description
FROM (
    SELECT tableoid, oid, proowner, quote_ident(proname) || '(' FROM pg_proc AS p
    WHERE oid >= 16384 AND 'int8'::regtype = ANY (proargtypes)
      AND EXISTS (SELECT FROM pg_proc WHERE proname = p.proname AND pronamespace = 'pg_catalog'::regnamespace)
    UNION ALL
    SELECT tableoid, oid, oprowner, ' ' || oprname || ' ' FROM pg_operator
    WHERE oid >= 16384 AND 'int8'::regtype IN (oprleft, oprright)
) AS rival (classid, objid, owner, usage)
JOIN pg_roles AS r ON r.oid = owner
WHERE NOT r.rolsuper AND r.rolname <> current_user
