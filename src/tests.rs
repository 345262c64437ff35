//! Tests that run inside a backend. Those that need several, or a clock, are under `tests/`.

#[pgrx::pg_schema]
#[allow(clippy::module_inception, reason = "pgrx-tests looks in the schema of this name")]
mod tests {
    use pgrx::{Spi, pg_test};
    use sequencer_core::id::layout::Layout;

    use crate::planner::nodes::builder;
    use crate::planner::nodes::functions::{Role, TABLE, constant_layout};

    fn run(sql: &str) {
        Spi::run(sql).unwrap();
    }

    #[track_caller]
    fn holds(condition: &str) {
        assert_eq!(Spi::get_one(&format!("SELECT {condition}")), Ok(Some(true)), "{condition}");
    }

    #[track_caller]
    fn gives(expression: &str, want: &str) {
        assert_eq!(
            Spi::get_one::<String>(&format!("SELECT ({expression})::text")),
            Ok(Some(want.to_owned())),
            "{expression}"
        );
    }

    #[track_caller]
    fn plans(query: &str, words: &str) {
        let plan = Spi::explain(query).unwrap().0.to_string();
        assert!(plan.contains(words), "{query} has no {words}: {plan}");
    }

    /// `u` holds the same values as `t`, as uuids.
    fn create_ulid_tables() {
        run("CREATE TABLE t AS SELECT ulid_generate_at(to_timestamp(n)) AS id FROM generate_series(1, 5000) AS n;
             CREATE TABLE u AS SELECT id::uuid FROM t; ANALYZE t, u");
    }

    #[pg_test]
    fn published_ids_decode_through_sql() {
        let vectors = include_str!("../core/tests/vectors.json");
        run(&format!(
            "CREATE TABLE v AS SELECT * FROM jsonb_to_recordset($${vectors}$$) AS (kind text, layout text, input text, expect jsonb)"
        ));
        holds(
            "count(*) > 25 AND bool_and(extract(epoch FROM CASE kind
                 WHEN 'snowflake' THEN snowflake_timestamp(input::bigint, layout)
                 WHEN 'ulid' THEN ulid_timestamp(input::ulid)
                 ELSE uuidv7_timestamp(input::uuid) END) * 1000 IS NOT DISTINCT FROM (expect -> 'unix_ms')::numeric)
             FROM v WHERE expect ? 'unix_ms'",
        );
    }

    #[pg_test]
    fn every_decoder_undoes_make() {
        run(
            "CREATE TABLE t AS SELECT snowflake_make('2026-01-02 03:04:05.678999Z', 3, 4, 5) AS id",
        );
        gives("SELECT snowflake_decode(id) FROM t", r#"("2026-01-02 03:04:05.678+00",3,4,100,5)"#);
        gives(
            "SELECT (snowflake_node(id), snowflake_slot(id), snowflake_worker(id), snowflake_sequence(id)) FROM t",
            "(3,4,100,5)",
        );
        holds(
            "id BETWEEN snowflake_min(snowflake_timestamp(id)) AND snowflake_max(snowflake_timestamp(id)) FROM t",
        );
    }

    #[pg_test]
    fn a_value_that_the_layout_cannot_hold_decodes_to_null() {
        holds(
            "num_nulls(snowflake_timestamp(-1), snowflake_decode(-1), snowflake_node(1::bigint << 53, 'javascript')) = 3",
        );
        gives("snowflake_timestamp(-1, 'discord')", "2154-05-15 07:35:11.103+00");
        gives(
            "snowflake_min('-infinity'), snowflake_max('-infinity'), snowflake_min('infinity')",
            "(0,-1,9223372036854775807)",
        );
    }

    #[pg_test]
    fn layouts_compare_and_cast_from_text() {
        holds(
            "'DEFAULT'::snowflake_layout = 'time:41, node:5, slot:5, sequence:12' AND 'tsid'::snowflake_layout <> 'pgedge'",
        );
        holds("snowflake_min(now(), 'twitter'::varchar) = snowflake_min(now(), 'twitter'::text)");
        gives(
            "SELECT count(*) FROM (SELECT DISTINCT layout FROM snowflake_layouts) AS layouts",
            "12",
        );
        gives(
            "snowflake_capacity()",
            r#"(32,32,131072000,"2024-01-01 00:00:00+00","2093-09-06 15:47:35.552+00",f)"#,
        );
        gives("SELECT string_agg(name, ',') FROM snowflake_layouts WHERE js_safe", "javascript");
    }

    #[pg_test]
    fn every_preset_generates_ids_of_the_present() {
        holds(
            "bool_and(id > 0 AND snowflake_timestamp(id, layout) BETWEEN now() - interval '1 s' AND clock_timestamp())
             FROM snowflake_layouts, snowflake_series(300, layout) AS id",
        );
        gives("SELECT count(*) FROM snowflake_series(0)", "0");
    }

    #[pg_test]
    fn ulid_casts_keep_the_value() {
        run("CREATE TABLE t (id ulid);
             INSERT INTO t VALUES (' 01gv5pa9eqg7d82q3y4pkbzsyv '::text); INSERT INTO t VALUES ('01GV5PA9EQG7D82Q3Y4PKBZSYV'::varchar);
             INSERT INTO t VALUES ('0186cb65-25d7-81da-815c-7e25a6bfe7db'::uuid); INSERT INTO t SELECT id::bytea::ulid FROM t");
        gives("SELECT array_agg(DISTINCT id) FROM t", "{01GV5PA9EQG7D82Q3Y4PKBZSYV}");
        holds(
            "bool_and(ulid_send(id) = uuid_send(id) AND id = ANY ('{01GV5PA9EQG7D82Q3Y4PKBZSYV}')) FROM t",
        );
    }

    #[pg_test]
    fn the_operator_classes_are_complete() {
        holds(
            "count(*) = 7 AND bool_and(amvalidate(oid)) FROM pg_opclass WHERE opcintype IN ('ulid'::regtype, 'snowflake_layout'::regtype)",
        );
    }

    #[pg_test]
    fn every_kind_of_index_finds_a_ulid() {
        create_ulid_tables();
        run("SET LOCAL enable_seqscan = off");
        for index in [
            "btree (id)",
            "hash (id)",
            "brin (id)",
            "brin (id ulid_minmax_multi_ops)",
            "brin (id ulid_bloom_ops)",
        ] {
            run(&format!("CREATE INDEX i ON t USING {index}"));
            for of_type in ["ulid", "uuid"] {
                let query = format!(
                    "SELECT count(*) FROM t WHERE id = (SELECT id::{of_type} FROM u OFFSET 77 LIMIT 1)"
                );
                plans(&query, "Index Cond");
                gives(&query, "1");
            }
            run("DROP INDEX i");
        }
    }

    #[pg_test]
    fn ulids_sort_join_and_aggregate_as_uuids_do() {
        create_ulid_tables();
        holds(
            "ARRAY(SELECT id::uuid FROM t ORDER BY t.id DESC) = ARRAY(SELECT id FROM u ORDER BY id DESC)",
        );
        gives(
            "SELECT (extract(epoch FROM ulid_timestamp(min(id)))::int, extract(epoch FROM ulid_timestamp(max(id)))::int) FROM t",
            "(1,5000)",
        );
        for (disabled, join) in [("mergejoin", "Hash Join"), ("hashjoin", "Merge Join")] {
            run(&format!("SET LOCAL enable_mergejoin = on; SET LOCAL enable_{disabled} = off"));
            for other in ["t", "u"] {
                let query = format!("SELECT count(*) FROM t JOIN {other} AS o ON t.id = o.id");
                plans(&query, join);
                gives(&query, "5000");
            }
        }
        run("CREATE INDEX ON t (id)");
        plans("SELECT max(id) FROM t", "Backward");
    }

    #[pg_test]
    fn foreign_keys_and_hash_partitions_work_across_ulid_and_uuid() {
        create_ulid_tables();
        run("ALTER TABLE t ADD PRIMARY KEY (id); ALTER TABLE u ADD PRIMARY KEY (id), ADD FOREIGN KEY (id) REFERENCES t ON DELETE CASCADE;
             CREATE TABLE p (id ulid REFERENCES u ON DELETE CASCADE) PARTITION BY HASH (id);
             CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
             CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
             INSERT INTO p TABLE t; DELETE FROM t WHERE id <= ulid_max(to_timestamp(1000))");
        holds(
            "(SELECT count(*) FROM p) = 4000 AND (SELECT count(*) BETWEEN 1800 AND 2200 FROM p0)",
        );
    }

    #[pg_test]
    fn version_7_uuids_follow_the_rfc() {
        holds(
            "bool_and(uuidv7_generate()::text ~ '^.{14}7.{4}[89ab]') FROM generate_series(1, 1000)",
        );
        holds(
            "uuidv7_generate_at('2022-02-22 19:22:22Z') BETWEEN uuidv7_min('2022-02-22 19:22:22Z') AND uuidv7_max('2022-02-22 19:22:22Z')",
        );
        gives("uuidv7_min('2022-02-22 19:22:22Z')", "017f22e2-79b0-7000-8000-000000000000");
        holds("uuidv7_timestamp(gen_random_uuid()) IS NULL");
    }

    #[cfg(feature = "pg18")]
    #[pg_test]
    fn version_7_uuids_agree_with_postgresqls_own() {
        holds(
            "bool_and(uuidv7_timestamp(id) = uuid_extract_timestamp(id)) FROM unnest(ARRAY[uuidv7(), uuidv7_generate()]) AS id",
        );
    }

    #[pg_test]
    fn tokens_open_with_any_listed_key_and_junk_gives_null() {
        let (old, new) = ("'0123456789abcdef'::bytea", "'fedcba9876543210'::bytea");
        gives(
            &format!("id_unmask(id_mask(-7, {old}, 'orders'), ARRAY[{new}, {old}], 'orders')"),
            "-7",
        );
        for token in [
            &format!("id_mask(7, {old}, 'orders')"),
            &format!("id_mask(7, {new})"),
            "repeat('z', 22)",
            "repeat('é', 5000)",
            "''",
        ] {
            holds(&format!("id_unmask({token}, ARRAY[{old}]) IS NULL"));
        }
    }

    #[pg_test]
    fn the_table_of_functions_agrees_with_their_declarations() {
        for function in TABLE {
            let (symbol, gives_time) = (function.symbol, function.role == Role::Time);
            let has_support = !matches!(function.role, Role::Field | Role::Encoder);
            let layout = function.layout.map_or("NULL".to_owned(), |place| place.to_string());
            // Without a support function it would not load the library, and so the hooks.
            holds(&format!(
                "array_position(proargtypes, 'snowflake_layout'::regtype::oid) IS NOT DISTINCT FROM {layout}
                     AND (prorettype = 'timestamptz'::regtype) = {gives_time}
                     AND (prosupport = 'sequencer_time_support'::regproc) = {has_support}
                     AND (provolatile = 'v') = {}
                 FROM pg_proc WHERE prosrc = '{symbol}_wrapper'",
                function.role == Role::Generator
            ));
        }
    }

    #[pg_test]
    fn only_a_constant_of_its_type_is_read_as_a_layout() {
        run("CREATE TABLE t (layout snowflake_layout DEFAULT 'tsid', same_size uuid DEFAULT '00000000-0000-0000-0000-000000000000',
                             also_ours ulid DEFAULT '00000000000000000000000000', by_value int DEFAULT 8)");
        let read = |column: i32| {
            let query = format!(
                "SELECT adbin::text FROM pg_attrdef WHERE adrelid = 't'::regclass AND adnum = {column}"
            );
            let stored: String = Spi::get_one(&query).unwrap().unwrap();
            // SAFETY: the query read it from a catalog.
            builder::scope(|builder| constant_layout(unsafe { builder.parse(&stored) }.unwrap()))
        };
        assert_eq!([1, 2, 3, 4].map(read), ["tsid".parse::<Layout>().ok(), None, None, None]);
    }

    #[pg_test(error = "a tree was made in another memory context")]
    fn no_tree_is_made_in_memory_that_ends_before_its_scope() {
        builder::scope(|builder| _ = Spi::connect(|_| builder.boolean(true)));
    }

    #[pg_test]
    fn a_row_of_other_types_than_were_declared_is_refused() {
        for (case, columns) in [
            ("a number for a pointer", "OUT name text, OUT layout bigint"),
            ("another type of 16 bytes", "OUT name text, OUT layout uuid"),
            ("the wrong order", "OUT layout snowflake_layout, OUT name text"),
            ("a column too many", "OUT name text, OUT layout snowflake_layout, OUT more text"),
        ] {
            run(&format!(
                "CREATE FUNCTION wrong({columns}) RETURNS SETOF record
                     LANGUAGE c AS '$libdir/sequencer', 'snowflake_layouts_wrapper';
                 DO $$ BEGIN PERFORM wrong(); RAISE 'accepted {case}';
                 EXCEPTION WHEN datatype_mismatch THEN DROP FUNCTION wrong; END $$"
            ));
        }
    }

    #[pg_test]
    fn every_function_has_a_comment() {
        holds(
            "count(*) > 50 AND bool_and(obj_description(objid, 'pg_proc') IS NOT NULL)
             FROM pg_depend JOIN pg_proc AS p ON classid = 'pg_proc'::regclass AND p.oid = objid
             JOIN pg_extension AS e ON refobjid = e.oid AND extname = 'sequencer' AND pronamespace = extnamespace",
        );
    }
}
