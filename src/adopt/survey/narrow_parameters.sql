-- The places at which a function takes a narrow integer, and none of its name takes a bigint.
SELECT concat(nullif(pronamespace, 'pg_catalog'::regnamespace)::regnamespace || '.', quote_ident(proname)) AS function,
       place - 1 AS place
FROM pg_proc, unnest(proargtypes) WITH ORDINALITY AS parameter (type, place)
GROUP BY pronamespace, proname, place
HAVING bool_or(type IN ('int2'::regtype, 'int4'::regtype))
   AND NOT bool_or(type = ANY ('{int8,numeric,float4,float8,"\"any\"",anyelement,anynonarray,anycompatible}'::regtype[]))
