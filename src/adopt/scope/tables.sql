-- The relations $1 that exist, and the tables of the schemas $2.
-- regclass would leave a temporary table's name unqualified.
SELECT c.oid,
       format('%s.%I', c.relnamespace::regnamespace, c.relname) AS name,
       c.relkind IN ('r', 'p') AS is_table,
       pg_has_role(c.relowner, 'USAGE') AS is_owned
FROM pg_class AS c
WHERE c.oid IN (SELECT json_array_elements_text($1::json)::oid)
   OR c.relnamespace IN (SELECT quote_ident(json_array_elements_text($2::json))::regnamespace)
      AND c.relkind IN ('r', 'p')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
