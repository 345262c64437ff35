-- If there are workers, what each node answers to $1 in a new session. Citus need not list the coordinator.
SELECT coalesce(node.nodename || ':' || node.nodeport, 'the coordinator') AS node, success, result
FROM run_command_on_all_nodes($1) AS answer
LEFT JOIN pg_dist_node AS node USING (nodeid)
WHERE EXISTS (SELECT FROM pg_dist_node WHERE groupid <> 0 AND isactive)
ORDER BY node.groupid NULLS FIRST
