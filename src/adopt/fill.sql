-- Table $1, and whether its columns $2 are shadows, whose names match $3. The fill checks no
-- constraint, so a shadow may have only the plan's own checks, and nothing may be derived from it.
SELECT c.oid::regclass AS name,
       pg_has_role(c.relowner, 'USAGE') AS is_owned,
       NOT EXISTS (
           SELECT FROM pg_attribute AS a
           WHERE a.attrelid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid)))
             AND a.attname = ANY (ARRAY(SELECT json_array_elements_text($2::json)::name))
             AND (a.attname !~ $3 OR a.attnotnull
                  -- The column is part of a partition key.
                  OR EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = a.attrelid AND objsubid = a.attnum AND deptype = 'i')
                  OR EXISTS (
                      SELECT FROM pg_depend AS d
                      LEFT JOIN pg_constraint AS k ON d.classid = k.tableoid AND k.oid = d.objid
                      WHERE d.refclassid = c.tableoid AND d.refobjid = a.attrelid AND d.refobjsubid = a.attnum
                        AND (k.contype <> 'c' OR k.conname !~ $3 OR d.classid = 'pg_attrdef'::regclass
                             OR d.objid = a.attrelid AND d.objsubid > 0)))
       ) AS has_shadows
FROM pg_class AS c
WHERE c.oid = $1::oid
