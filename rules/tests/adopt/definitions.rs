//! Reading what PostgreSQL prints.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sequencer_rules::adopt::definition::{
    bound_takes_all_from, column_arguments, narrowed_columns, tables_with_column_aliases,
    widen_index,
};

#[test]
fn only_columns_are_renamed_in_an_index() {
    for (case, column, want) in [
        (
            "everywhere",
            "id",
            "USING btree (@ DESC, ((@ + 1))) INCLUDE (@) WHERE (@ = ANY (ARRAY[@]))",
        ),
        ("a longer name", "id", "USING btree (@, id2, \"id \", other_id)"),
        ("a quoted name", "\"a\"\"b\"", "USING btree (@, \"a\")"),
        ("a string", "id", "USING btree (@) WHERE (x <> 'it''s id'::text)"),
        ("a function", "abs", "USING btree (abs(@), s.abs(@))"),
        ("a schema and a field", "s", "USING btree (s.f(@), ((x).s))"),
        ("a type", "text", "USING btree (((@)::text))"),
        (
            "a type's last word",
            "zone",
            "USING btree (@) WHERE (x > '2025'::timestamp with time zone)",
        ),
        ("a method", "hash", "USING hash (@)"),
        ("a class", "ops", "USING btree (x ops, (@ + 1) ops)"),
        ("a collation", "c", "USING btree (x COLLATE c, @)"),
        ("an option", "fillfactor", "USING btree (@) WITH (fillfactor='70') TABLESPACE fillfactor"),
        ("an argument's name", "days", "USING btree (make_interval(days => @))"),
        ("a part of a date", "year", "USING btree (EXTRACT(year FROM x), @)"),
    ] {
        let renamed =
            widen_index(&want.replace('@', column), |name| (name == column).then(|| "@".into()));
        assert_eq!(renamed, want, "{case}");
    }
}

#[test]
fn a_widened_column_gets_the_class_of_its_new_type() {
    let widened = widen_index("USING brin (id int4_bloom_ops, n int4_bloom_ops)", |it| {
        (it == "id").then(|| it.into())
    });
    assert_eq!(widened, "USING brin (id int8_bloom_ops, n int4_bloom_ops)");
}

#[test]
fn a_column_that_is_a_whole_argument_is_found_with_its_place() {
    let text = "SELECT s.f(t.id), g('a, b', h(x, y), id), f((id)::bigint), f(id + 1), ARRAY[a, id] FROM t other(a, id)";
    let found = column_arguments(text).into_iter().filter(|it| it.column == "id");
    assert_eq!(
        Vec::from_iter(found.map(|it| (it.function, it.place))),
        [("s.f".into(), 0), ("g".into(), 2)]
    );
}

#[test]
fn narrowing_casts_and_column_aliases_are_found() {
    let text = "SELECT (t.a)::integer, (b)::smallint, (c)::bigint FROM s.t x(a), s.u y WHERE s.f(a) AND (s.u.c IN (1))";
    assert_eq!(narrowed_columns(text), ["a", "b"]);
    assert_eq!(tables_with_column_aliases(text), ["s.t"]);
    let body = "left(new.a::text, 8), lpad(cast(new.b as text), 8, '0'), lpad(c::text, 20, '0'), substr(d::text, 20)";
    assert_eq!(narrowed_columns(body), ["a", "b", "d"]);
}

#[test]
fn a_partition_has_room_only_if_it_never_ends() {
    for (bound, want) in [
        ("DEFAULT", true),
        ("FOR VALUES FROM (MINVALUE) TO (MAXVALUE)", true),
        ("FOR VALUES FROM ('77') TO (MAXVALUE)", true),
        ("FOR VALUES FROM ('78') TO (MAXVALUE)", false),
        ("FOR VALUES FROM ('1') TO ('100')", false),
        ("FOR VALUES IN ('77')", false),
    ] {
        assert_eq!(bound_takes_all_from(bound, 77), want, "{bound}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_and_comes_back_whole(text in r#"[a-cA é'"().,:=>\[\] ]{0,30}"#) {
        prop_assert_eq!(&widen_index(&text, |_| None), &text);
        prop_assert!(column_arguments(&text).iter().all(|it| text.contains(it.column)));
    }
}
