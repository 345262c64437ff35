-- The sequences with a step that the caller may read, and that serve as tickets: a default passes
-- them to a ticket's function, or no default uses them and they have the shape that ticket_create gives.
SELECT seqrelid::bigint AS oid
FROM pg_sequence JOIN pg_class AS c ON c.oid = seqrelid AND relpersistence = 'p'
WHERE seqincrement > 1 AND NOT seqcycle AND has_sequence_privilege(seqrelid, 'SELECT, USAGE')
  AND coalesce((
      SELECT bool_or(p.prosrc IS NOT DISTINCT FROM 'ticket_nextval_wrapper')
      FROM pg_depend AS on_sequence
      JOIN pg_depend AS other USING (classid, objid)
      LEFT JOIN pg_proc AS p ON (p.tableoid, p.oid) = (other.refclassid, other.refobjid)
      WHERE (on_sequence.refclassid, on_sequence.refobjid) = (c.tableoid, c.oid) AND classid = 'pg_attrdef'::regclass
  ), seqmin = 0 AND seqcache > 1)
ORDER BY 1
