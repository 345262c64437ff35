//! What must hold of each of the project's parsers, whatever text it is given. `random_text.rs`
//! tries these from a seed, and `make fuzz` with libFuzzer.

use sequencer_core::id::encoding::Encoding;
use sequencer_core::id::inspect::inspect;
use sequencer_core::id::ksuid::Ksuid;
use sequencer_core::id::layout::Layout;
use sequencer_core::id::notation::Notation;
use sequencer_core::id::typeid::TypeId;
use sequencer_core::id::{decimal, mask, nanoid, time, ulid, uuid, uuid_mask};
use sequencer_core::lease::nodes::Nodes;
use sequencer_core::node::settings::NodeIdSetting;
use sequencer_rules::Kind;
use sequencer_rules::adopt::definition;
use sequencer_rules::advisor::advice::Requirements;
use sequencer_rules::advisor::stress::Plan;

const NOW_MS: i64 = 1_780_272_000_000;

/// Parsers that read text of one kind.
pub struct Group {
    pub name: &'static str,
    pub check: fn(&str),
    /// Text to start from, and any on which a check has failed.
    pub samples: &'static [&'static str],
}

pub const GROUPS: [Group; 5] = [
    Group {
        name: "ids",
        check: ids,
        samples: &[
            "01GV5PA9EQG7D82Q3Y4PKBZSYV",
            "{017f22e2-79b0-7cc3-98c4-dc0c0c07398f}",
            "c232ab00-9414-11ec-b3c8-9f6bdeced846",
            "urn:uuid:1EC9414C232A6B00B3C89F6BDECED846",
            "a_user_01h455vb4pex5vsknk084sn02q",
            "aWgEPTl1tmebfsQzFP4bxwgy80V",
            "56e1fc72e0c917e9c4714161",
            "9m4e2mr0ui3e8a215n4g",
            "-9223372036854775808",
            "0AWE-5HZP-3SKTK",
            "LygHa16AHYF",
            "024B9n3DragfmvtucDPy9z024B9n3DragfmvtucDPy9z",
        ],
    },
    Group {
        name: "pastes",
        check: pastes,
        samples: &[
            "{\"_id\": new ObjectId(\"56e1fc72e0c917e9c4714161\")}",
            "https://www.instagram.com/p/z-arAqi4DP/?id=1#a",
            "'urn:uuid:017f22e2-79b0-7cc3-98c4-dc0c0c07398f'::uuid",
            "“user_01h455vb4pex5vsknk084sn02q”\u{200b}",
            "-1.87536E+17",
            "- User ID: CAST('175928847299117063' AS numeric(20,0))",
            "175,928,847,299,117,063.00n",
        ],
    },
    Group {
        name: "layouts",
        check: layouts,
        samples: &[
            "twitter",
            "time:41 node:5 slot:5 sequence:12 epoch:1288834974657",
            "TIME : 39, sequence:8, node:16, tick: 10 ms, epoch: 2014-09-01T02:00:00.010+02:00",
            "time:63 sequence:1 tick:1s epoch:2024-01-01",
        ],
    },
    Group {
        name: "options",
        check: options,
        samples: &[
            "env:POD_NAME + 3",
            "hostname",
            "16-2147483647",
            "{} and more",
            r#"{"nodes": 4, "services": 40, "ids_per_second": 5e3, "years": 30, "max_bits": 53, "order": "strict", "sharding": "modulo"}"#,
            r#"{"scheme": "snowflake", "layout": "cluster", "backends": 8, "seconds": 2, "clock_skew_ms": 100, "seed": -1}"#,
        ],
    },
    Group {
        name: "definitions",
        check: definitions,
        samples: &[
            r#"CREATE INDEX "a ""b" ON ONLY s.t USING btree (id int4_ops, ((id)::integer)) WITH (fillfactor='70') WHERE (id > 0)"#,
            "SELECT s.f(t.id, n => (id)::smallint) FROM s.t x(a, b)",
            "FOR VALUES FROM ('-1') TO (MAXVALUE)",
            "FOR VALUES FROM (MINVALUE) TO ('017f22e2-79b0-7cc3-98c4-dc0c0c07398f')",
        ],
    },
];

fn ids(text: &str) {
    for encoding in [Encoding::Base62, Encoding::Crockford, Encoding::Base64Url] {
        if let Ok(id) = encoding.decode(text) {
            assert_eq!(encoding.decode(&encoding.encode(id)), Ok(id));
        }
    }
    match (ulid::parse(text), uuid::parse(text)) {
        (found, Ok(id)) => {
            assert_eq!(found, Ok(id));
            assert!(text.to_lowercase().replace('-', "").contains(&format!("{id:032x}")));
        }
        (Ok(id), _) => assert!(ulid::format(id).eq_ignore_ascii_case(text.trim().as_bytes())),
        _ => {}
    }
    assert!(TypeId::parse(text).ok().is_none_or(|id| id.to_string() == text));
    assert!(Ksuid::parse(text).ok().is_none_or(|id| id.format() == text.trim().as_bytes()));
    assert!(
        decimal::parse(text)
            .ok()
            .is_none_or(|id| text.trim().parse().map(|it: i128| it as i64) == Ok(id))
    );
    for (_, notation) in Notation::all().take(7) {
        match notation.time_us(text) {
            Ok(time_us) => assert!(time_us.is_none_or(is_a_timestamp)),
            Err(error) => assert!(error.to_string().ends_with('.')),
        }
    }
    assert_eq!(
        (mask::unmask(text, [[7; 16]], ""), uuid_mask::unmask(text, [[7; 16]], "")),
        (None, None)
    );
    assert!(text.parse::<nanoid::Alphabet>().is_err() || text.chars().count() >= 2);
}

/// From the year 1 to the last that PostgreSQL has.
fn is_a_timestamp(time_us: i128) -> bool {
    (-62_135_596_800_000..=time::MAX_MS.into()).contains(&(time_us / 1000))
}

fn pastes(text: &str) {
    let readings = inspect(text, NOW_MS);
    assert!(readings.is_sorted_by_key(|it| !it.plausible));
    for reading in readings {
        let (notation, id) =
            (Notation::named(reading.format).unwrap(), reading.parts["id"].as_str().unwrap());
        assert_eq!(notation.time_us(id), Ok(reading.time_us));
        assert!(reading.time_us.is_none_or(is_a_timestamp) && reading.parts.to_string().is_ascii());
    }
}

fn layouts(text: &str) {
    let Ok(layout) = text.parse::<Layout>() else { return };
    assert_eq!(layout.to_string().parse(), Ok(layout));
    assert_eq!(Layout::from_bytes(&layout.to_bytes()), layout);
    for id in [0, -1, i64::MAX, layout.max_id(NOW_MS)] {
        assert!(layout.decode(id).is_none_or(|it| is_a_timestamp(i128::from(it.time_ms) * 1000)));
    }
}

fn options(text: &str) {
    if let Ok(numbering) = text.parse::<NodeIdSetting>() {
        assert!(numbering.source.to_string().is_ascii());
    }
    if let Ok(nodes) = text.parse::<Nodes>() {
        assert!(nodes.to_string().parse() == Ok(nodes) && nodes.capacity(10) > 0);
    }
    if let Ok(requirements) = Requirements::from_json(text) {
        assert_eq!(requirements.advise(NOW_MS, "").len(), 6);
    }
    assert!(Plan::from_json(text).is_err() || text.trim().ends_with('}'));
}

fn definitions(text: &str) {
    assert!(text.ends_with(definition::unqualified(text)));
    assert_eq!(definition::widen_index(text, |_| None), text);
    assert!(definition::widen_index(text, |_| Some("new".to_owned())).len() <= 8 * text.len());
    assert!(definition::column_arguments(text).iter().all(|it| text.contains(it.column)));
    assert!(definition::narrowed_columns(text).iter().all(|column| text.contains(column)));
    assert!(definition::tables_with_column_aliases(text).iter().all(|table| table.contains('.')));
    assert!(
        !definition::bound_takes_all_from(text, 0)
            || text.contains("DEFAULT")
            || text.contains("VALUES")
    );
    for key in [Kind::Snowflake(Layout::default()), Kind::Ulid] {
        if let Some(bounds) = key.parse_bounds(text) {
            let printed = format!("FOR VALUES FROM ({}) TO ({})", bounds.start, bounds.end);
            assert_eq!(key.parse_bounds(&printed), Some(bounds));
        }
    }
}
