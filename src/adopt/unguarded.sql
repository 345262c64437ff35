-- A hash of what no lock keeps from changing: the grants on the relations $1, and users' functions.
SELECT md5(concat(
    (SELECT string_agg(concat(c.relacl, ARRAY(SELECT attacl::text FROM pg_attribute WHERE attrelid = c.oid ORDER BY attnum)), '' ORDER BY c.oid)
     FROM pg_class AS c WHERE c.oid = ANY (ARRAY(SELECT json_array_elements_text($1::json)::oid))),
    (SELECT string_agg(concat(oid, xmin), ' ' ORDER BY oid) FROM pg_proc WHERE oid >= 16384 AND NOT pg_is_other_temp_schema(pronamespace))
)) AS hash
