-- What the server and the database have that a move could break. $1 says whether the node ID is unset.
SELECT ARRAY(SELECT relnamespace::regnamespace::text FROM pg_class WHERE relname = 'django_migrations') AS django_schemas,
       EXISTS (SELECT FROM pg_class WHERE relname = 'ar_internal_metadata') AS has_rails,
       ARRAY(SELECT slot_name FROM pg_replication_slots WHERE database = current_database() ORDER BY 1) AS logical_slots,
       -- pgEdge's snowflake has 0 or less until its node is set.
       ARRAY(SELECT 'snowflake.node' WHERE $1::boolean AND current_setting('snowflake.node', true) ~ '^[1-9]') AS foreign_node_ids,
       ARRAY(
           SELECT pg_describe_object(classid, objid, 0) COLLATE "C"
           FROM format(':funcid %s ', 'lastval'::regproc::oid) AS call
           CROSS JOIN LATERAL (
               SELECT tableoid, oid FROM pg_proc WHERE oid >= 16384 AND (prosrc ~* '\mlastval\s*\(' OR strpos(prosqlbody, call) > 0)
               UNION ALL
               SELECT tableoid, oid FROM pg_rewrite WHERE oid >= 16384 AND strpos(ev_action, call) > 0
               UNION ALL
               SELECT tableoid, oid FROM pg_attrdef WHERE strpos(adbin, call) > 0
           ) AS users (classid, objid)
           WHERE NOT EXISTS (SELECT FROM pg_depend AS d WHERE (d.classid, d.objid, deptype) = (users.classid, users.objid, 'e'))
           ORDER BY 1
       ) AS lastval_users,
       ARRAY(
           SELECT json_build_object('description', pg_describe_object(classid, objid, 0), 'definition', definition, 'columns', '{}'::text[])
           FROM format(':funcid %s ', 'pg_get_serial_sequence'::regproc::oid) AS call
           CROSS JOIN LATERAL (
               SELECT tableoid, oid, pg_get_ruledef(oid) FROM pg_rewrite WHERE oid >= 16384 AND strpos(ev_action, call) > 0
               UNION ALL
               SELECT tableoid, oid, pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE strpos(adbin, call) > 0
           ) AS users (classid, objid, definition)
       ) AS sequence_finders,
       current_setting('max_locks_per_transaction')::int * (
           SELECT sum(current_setting(name)::int)
           FROM unnest('{max_connections,max_prepared_transactions,autovacuum_max_workers,max_worker_processes,max_wal_senders}'::text[]) AS name
       ) AS lock_capacity
