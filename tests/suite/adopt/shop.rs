//! The schema of `shop.sql`, and all that a move must leave as it is.

use std::collections::BTreeMap;

use sequencer_tests::{Server, Session, output};

/// What an application does. It leaves the rows as they were.
pub const APPLICATION: &str = "
    BEGIN;
    WITH c AS (INSERT INTO customers (name, referrer) VALUES ('new', 1) RETURNING id),
         o AS (INSERT INTO orders (customer_id, total) SELECT id, 50 FROM c RETURNING id),
         l AS (INSERT INTO lines (order_id, line) SELECT -id, 1 FROM o),
         n AS (INSERT INTO order_notes (order_id) SELECT id FROM o),
         e AS (INSERT INTO events (region, order_id) SELECT n, id FROM o, generate_series(1, 4) AS n RETURNING id, region)
    INSERT INTO receipts (event_id, region) SELECT id, region FROM e;
    UPDATE orders SET total = total + 1 WHERE id IN (SELECT id FROM big_orders WHERE customer_id > 20);
    SELECT FROM totals, lineage, top() WHERE totals.name = 'new';
    DELETE FROM customers WHERE name = 'new';
    COMMIT";

pub fn create(server: &Server) -> Session {
    let mut owner = server.tenant("shop");
    server.connect().run("CREATE ROLE packer ROLE shop; CREATE ROLE clerk LOGIN");
    owner.run(include_str!("shop.sql"));
    owner
}

pub fn arguments(mode: &str) -> String {
    format!(r#"'{{public,"Back; Office"}}', also => '{{flags.target_id}}', {mode}"#)
}

/// The entries of a dump, by their headings. All integer types read as `bigint`, and no default
/// that generates IDs is there.
type Dump = BTreeMap<String, Vec<String>>;

#[derive(Debug)]
pub struct Snapshot {
    dump: Dump,
    /// What a dump leaves out, and every row.
    facts: Vec<String>,
}

impl Snapshot {
    pub fn take(server: &Server) -> Self {
        let mut admin = server.connect_as("postgres", "shop");
        let mut facts = admin.lines(
            "SELECT conrelid::regclass::text, conname, contype, conislocal OR contype = 'n', coninhcount,
                    convalidated, obj_description(oid, 'pg_constraint')
             FROM pg_constraint AS k
             -- The parts of a foreign key that stand for the partitions that it references are PostgreSQL's.
             WHERE conrelid >= 16384 AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = k.conparentid AND confrelid <> k.confrelid)
             ORDER BY 1, 2;
             SELECT indexrelid::regclass::text, indisvalid, ARRAY(SELECT attname FROM pg_attribute
                    WHERE attrelid = indexrelid AND indkey[attnum - 1] > 0 AND NOT c.relispartition ORDER BY attnum)
             FROM pg_index JOIN pg_class AS c ON oid = indexrelid WHERE oid >= 16384 AND relname !~ '^pg_toast' ORDER BY 1",
        );
        let relations = admin.lines(
            "SELECT oid::regclass::text FROM pg_class
             WHERE relkind IN ('r', 'p', 'v', 'm') AND relispopulated AND relowner IN ('shop'::regrole, 'packer'::regrole) ORDER BY 1",
        );
        facts.extend(relations.iter().map(|name| {
            let rows = format!("SELECT count(*), md5(string_agg(row, ',' ORDER BY row)) FROM (SELECT to_jsonb(t)::text AS row FROM {name} AS t) AS rows");
            format!("{name}: {}", admin.text(&rows))
        }));
        Self { dump: dump(server), facts }
    }

    /// Asserts that nothing has changed, but for integer types, keys' defaults, the order of the
    /// columns of the tables that `is_reordered` picks, and the sequences that are `gone`.
    #[track_caller]
    pub fn assert_kept(&self, server: &Server, gone: &[&str], is_reordered: impl Fn(&str) -> bool) {
        let after = Self::take(server);
        let comparable = |dump: &Dump| -> Vec<String> {
            let entry = |(heading, lines): (&String, &Vec<String>)| {
                let mut lines = lines.clone();
                if heading.contains("Type: TABLE;") && is_reordered(heading) {
                    lines.sort();
                }
                format!("{heading}\n{}", lines.join("\n"))
            };
            dump.iter().map(entry).collect()
        };
        let mut before = self.dump.clone();
        for sequence in gone {
            let count = before.len();
            before
                .retain(|heading, _| !heading.starts_with(&format!("{sequence}; Type: SEQUENCE")));
            assert!(before.len() < count, "there was no sequence {sequence}");
        }
        for (old, new) in
            [(comparable(&before), comparable(&after.dump)), (self.facts.clone(), after.facts)]
        {
            let only_in = |one: &[String], other: &[String]| {
                Vec::from_iter(one.iter().filter(|it| !other.contains(it)).cloned())
            };
            let (lost, gained) = (only_in(&old, &new), only_in(&new, &old));
            assert!(
                lost.is_empty() && gained.is_empty(),
                "lost:\n{}\n\ngained:\n{}",
                lost.join("\n"),
                gained.join("\n")
            );
        }
    }

    /// The same, and that the move is complete.
    #[track_caller]
    pub fn assert_moved(&self, server: &Server, is_reordered: impl Fn(&str) -> bool) {
        let gone = [
            "customers_id_seq",
            "orders_id_seq",
            "refunds_id_seq",
            "events_id_seq",
            "notes_id_seq",
            "shared 'ids'",
        ];
        self.assert_kept(server, &gone, is_reordered);
        let mut owner = server.connect_as("shop", "shop");
        let columns = |condition: &str| {
            format!(
                "SELECT string_agg(DISTINCT left(attname, 8), ' '), count(*) FROM pg_attribute JOIN pg_class AS c ON c.oid = attrelid
                 LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
                 WHERE relkind IN ('r', 'p') AND relowner = 'shop'::regrole AND attnum > 0 AND {condition}"
            )
        };
        assert_eq!(
            owner.text(&columns("atttypid IN (21, 23)")),
            "line number place region touched|11"
        );
        let default = "pg_get_expr(adbin, adrelid) LIKE";
        assert_eq!(
            owner.text(&columns(&format!("{default} 'snowflake_generate_ordered(%'"))),
            r#"a_name_t id the "id"|13"#
        );
        assert_eq!(owner.text(&columns(&format!("{default} 'nextval(%'"))), "a_name_t number|2");
        owner.run(APPLICATION);
    }
}

fn dump(server: &Server) -> Dump {
    let text = output(server.tool("pg_dump").args(["--schema-only", "shop"]));
    let line = |line: &str| {
        let mut line = line.trim_end_matches(',').to_owned();
        for generator in
            [" DEFAULT nextval(", " DEFAULT public.snowflake_generate_ordered(", " DEFAULT NULL"]
        {
            if let Some((start, rest)) = line.split_once(generator) {
                line = start.to_owned() + rest.rsplit_once(')').map_or(rest, |(_, end)| end);
            }
        }
        [
            ("integer", "bigint"),
            ("smallint", "bigint"),
            ("int4_", "int8_"),
            // These two follow from a column's type, and from its place.
            ("(7)::bigint", "7"),
            ("placed, customer_id", "customer_id, placed"),
        ]
        .iter()
        .fold(line, |line, (from, to)| line.replace(from, to))
    };
    let mut dump = Dump::new();
    for entry in text.split("\n-- Name: ").skip(1) {
        let (heading, body) = entry.split_once('\n').unwrap();
        let is_of_key = heading.contains("Type: DEFAULT;")
            && [" id;", "lef1;"].iter().any(|it| heading.contains(it));
        let lines = body.lines().filter(|it| !it.is_empty() && !it.starts_with(['-', '\\']));
        if !is_of_key {
            dump.entry(heading.to_owned()).or_default().extend(lines.map(line));
        }
    }
    dump
}
