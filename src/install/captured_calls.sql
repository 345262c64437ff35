-- Finds the functions on the search path $1 whose calls could resolve to one of ours, in schema $2.
WITH visible AS MATERIALIZED (
    SELECT p.oid, proname, pronamespace, proargtypes, pronargs, pronargs - pronargdefaults AS required, path.place,
           EXISTS (
               SELECT FROM pg_depend JOIN pg_extension AS e ON refclassid = e.tableoid AND refobjid = e.oid
               WHERE classid = p.tableoid AND objid = p.oid AND deptype = 'e' AND extname = 'sequencer'
           ) AS is_ours
    FROM json_array_elements_text($1::json) WITH ORDINALITY AS path (schema, place)
    JOIN pg_proc AS p ON pronamespace = path.schema::oid
    WHERE proname IN (SELECT proname FROM pg_proc WHERE pronamespace = $2::oid)
)
SELECT DISTINCT ours.oid::regprocedure::text AS ours, theirs.oid::regprocedure::text AS theirs
FROM visible AS ours
JOIN visible AS theirs ON theirs.proname = ours.proname AND ours.is_ours AND NOT theirs.is_ours
CROSS JOIN generate_series(greatest(ours.required, theirs.required)::int, least(ours.pronargs, theirs.pronargs)::int) AS arguments
CROSS JOIN LATERAL (
    SELECT coalesce(bool_and(our_type = their_type), true),
           bool_and(our_type = their_type OR their_type IN ('anyelement'::regtype, 'anycompatible'::regtype) OR EXISTS (
               SELECT FROM pg_cast WHERE castsource = our_type AND casttarget = their_type AND castcontext = 'i'))
    FROM unnest(ours.proargtypes[:arguments - 1], theirs.proargtypes[:arguments - 1]) AS pair (our_type, their_type)
) AS types (are_equal, convert)
-- With equal argument types, the earlier schema wins. Otherwise an exact match wins anywhere.
WHERE CASE WHEN types.are_equal THEN ours.place <= theirs.place ELSE types.convert END
  -- A call with an argument of one of our types, such as max(ulid), was written for us.
  AND NOT EXISTS (SELECT FROM pg_type WHERE oid = ANY (ours.proargtypes[:arguments - 1]) AND typnamespace = $2::oid)
ORDER BY 2, 1
