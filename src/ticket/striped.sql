-- The sequences with a step that the caller may read, and that serve as tickets: they have the
-- shape that ticket_create gives, or a default passes them to a ticket's function.
SELECT seqrelid::bigint AS oid
FROM pg_sequence JOIN pg_class AS c ON c.oid = seqrelid AND relpersistence = 'p'
WHERE seqincrement > 1 AND has_sequence_privilege(seqrelid, 'SELECT, USAGE')
  AND (seqmin = 0 AND seqcache > 1 OR EXISTS (
      SELECT FROM pg_depend AS on_sequence
      JOIN pg_depend AS on_function USING (classid, objid)
      JOIN pg_proc AS p ON (p.tableoid, p.oid) = (on_function.refclassid, on_function.refobjid)
      WHERE (on_sequence.refclassid, on_sequence.refobjid) = (c.tableoid, c.oid) AND prosrc = 'ticket_nextval_wrapper'
  ))
ORDER BY 1
