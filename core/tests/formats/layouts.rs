use proptest::prelude::*;
use sequencer_core::id::layout::{Layout, PRESETS, ParseError, RangeError, Tick};
use sequencer_core::id::time::{Iso, MAX_MS};

use crate::strategies::seeded;
use crate::strategies::{any_id, any_layout};
use crate::vectors;

fn layout(text: &str) -> Layout {
    text.parse().unwrap()
}

#[test]
fn published_ids_decode_to_their_published_meaning() {
    for (input, vector) in vectors("snowflake") {
        let parts =
            layout(vector["layout"].as_str().unwrap()).decode(input.parse().unwrap()).unwrap();
        for (name, want) in vector["expect"].as_object().unwrap() {
            let found = match name.as_str() {
                "unix_ms" => parts.time_ms,
                "worker" => parts.worker.into(),
                "sequence" => parts.sequence.into(),
                other => panic!("unknown expectation {other}"),
            };
            assert_eq!(found, want.as_i64().unwrap(), "{name} of {vector}");
        }
    }
}

#[test]
fn presets_start_and_expire_when_their_makers_say() {
    let want: [_; PRESETS.len()] = [
        (1_704_067_200_000, "2093"),
        (1_704_067_200_000, "2093"),
        (1_704_067_200_000, "2111"),
        (1_288_834_974_657, "2080"),
        (1_420_070_400_000, "2084"),
        (1_314_220_021_721, "2046"),
        (1_409_529_600_000, "2188"),
        (0, "6429"),
        (1_672_531_200_000, "2092"),
        (1_704_067_200_000, "2093"),
        (1_577_836_800_000, "2089"),
        (1_477_958_400_000, "2086"),
    ];
    for ((name, _), (epoch_ms, year)) in PRESETS.into_iter().zip(want) {
        assert_eq!(layout(name).epoch_ms(), epoch_ms, "{name}");
        assert_eq!(&Iso(layout(name).expiry_ms()).to_string()[..4], year, "{name}");
    }
}

#[test]
fn spelling_does_not_matter() {
    for text in [
        " DEFAULT\n",
        "time:41,node:5,slot:5,sequence:12",
        "Time : 41,  NODE: 5\tslot :5 sequence:12 tick: 1 ms",
        "time:41 node:5 slot:5 sequence:12 epoch:1704067200000",
        "time:41 node:5 slot:5 sequence:12 epoch:2024-01-01T00:00:00Z",
        "time:41 node:5 slot:5 sequence:12 epoch:2024-01-01 02:00:00+02 tick:1ms",
        "time:41 node:5 slot:5 sequence:12 epoch:2023-12-31t19:00-05:00",
    ] {
        assert_eq!(
            layout(text).to_string(),
            "time:41 node:5 slot:5 sequence:12 epoch:2024-01-01 tick:1ms",
            "{text}"
        );
    }
}

#[test]
fn parse_names_the_reason_it_rejects_a_layout() {
    use ParseError::*;
    let width = |name, min, max, found: &str| Width { name, min, max, found: found.into() };
    for (text, want) in [
        (" , ", Empty),
        ("twiter", UnknownPreset("twiter".into())),
        ("default tick:1s", NotAField("default".into())),
        ("time:41 shard:5 sequence:12", UnknownField("shard".into())),
        ("time:41 node:5 node:5 sequence:12", Repeated("node".into())),
        ("time:41 node:5", Missing("sequence")),
        ("node:5 sequence:12", Missing("time")),
        ("node:5 time:41 sequence:12", TimeNotFirst),
        ("time:41 sequence:21", width("sequence", 1, 20, "21")),
        ("time:41 slot:11 sequence:1", width("slot", 0, 10, "11")),
        ("time:-1 sequence:1", width("time", 1, 63, "-1")),
        ("time:many sequence:1", width("time", 1, 63, "many")),
        ("time:20 node:22 slot:10 sequence:1", WorkerTooWide(32)),
        ("time:43 node:10 sequence:12", TooWide(65)),
        ("time:41 sequence:12 tick:5ms", Tick("5ms".into())),
        ("time:41 sequence:12 epoch:01/02/2024", Epoch("01/02/2024".into())),
        ("time:41 sequence:12 epoch:2024-02-30", Epoch("2024-02-30".into())),
        ("time:41 sequence:12 epoch:2024-01-01T00:00[cet]", Epoch("2024-01-01t00:00[cet]".into())),
        (
            "time:41 sequence:12 epoch:1704067200005 tick:10ms",
            EpochBetweenTicks(self::Tick::Centisecond),
        ),
        (
            "time:41 sequence:12 epoch:2024-01-01T00:00:00.0005",
            EpochBetweenTicks(self::Tick::Millisecond),
        ),
    ] {
        assert_eq!(text.parse::<Layout>(), Err(want), "{text}");
    }
}

#[test]
fn make_refuses_what_does_not_fit() {
    let (discord, at) = (layout("discord"), 1_704_067_200_000);
    let part = |name, value, max| Err(RangeError::Part { name, value, min: 0, max });
    assert_eq!(discord.make(at, 32, 0, 0), part("node", 32, 31));
    assert_eq!(discord.make(at, 0, -1, 0), part("slot", -1, 31));
    assert_eq!(discord.make(at, 0, 0, 4096), part("sequence", 4096, 4095));
    assert!(matches!(
        discord.make(discord.epoch_ms() - 1, 0, 0, 0),
        Err(RangeError::BeforeEpoch { .. })
    ));
    assert_eq!(discord.make(discord.expiry_ms() - 1, 31, 31, 4095), Ok(i64::MAX));
    assert!(matches!(discord.make(discord.expiry_ms(), 0, 0, 0), Err(RangeError::Expired { .. })));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_layout_survives_text_and_storage(layout in any_layout()) {
        prop_assert_eq!(layout.to_string().parse(), Ok(layout));
        prop_assert_eq!(Layout::from_bytes(&layout.to_bytes()), layout);
    }

    #[test]
    fn make_undoes_decode(layout in any_layout(), id in any_id()) {
        let id = id & i64::MAX;
        if let Some(parts) = layout.decode(id) {
            let made = layout.make(parts.time_ms, parts.node.into(), parts.slot.into(), parts.sequence.into());
            prop_assert_eq!(made, Ok(id));
            prop_assert!((layout.min_id(parts.time_ms)..=layout.max_id(parts.time_ms)).contains(&id));
        } else {
            prop_assert!(id > layout.max_id(MAX_MS));
        }
    }

    #[test]
    fn bounds_are_clamped(layout in any_layout()) {
        let last = i64::MAX >> 63_u8.saturating_sub(layout.bits());
        for before in [i64::MIN, layout.epoch_ms() - 1] {
            prop_assert_eq!((layout.min_id(before), layout.max_id(before)), (0, -1));
        }
        for after in [i64::MAX, layout.expiry_ms()] {
            prop_assert_eq!((layout.min_id(after), layout.max_id(after)), (last, last));
        }
    }

    #[test]
    fn backfill_counts_up_through_a_tick(layout in any_layout(), n: u32) {
        let (at, most) = (layout.epoch_ms(), layout.ids_per_second() * layout.tick().ms() / 1000);
        let n = 1 + i64::from(n) % (most - 1);
        prop_assert!(layout.backfill(at, 0, n).unwrap() < layout.backfill(at, 0, n + 1).unwrap());
        prop_assert_eq!(layout.decode(layout.backfill(at, 0, most).unwrap()).unwrap().time_ms, at);
        prop_assert!(layout.backfill(at, 0, 0).is_err() && layout.backfill(at, 0, most + 1).is_err());
    }

    #[test]
    fn whatever_parses_reads_back(
        words in prop::collection::vec("(time|node|slot|sequence|epoch|tick|ms)? ?:? ?([0-9]{0,3}|[-0-9:tz.+]{0,20}|.)", 0..4),
    ) {
        if let Ok(layout) = format!("time:41 sequence:9 {}", words.join(" ")).parse::<Layout>() {
            prop_assert_eq!(layout.to_string().parse(), Ok(layout));
        }
    }
}

#[test]
fn an_epoch_that_looks_like_something_else_is_refused() {
    for (epoch, meant) in [
        ("2024", Some("2024-01-01")),
        ("202406", Some("2024-06-01")),
        ("20240229", Some("2024-02-29")),
        ("202402291230", Some("2024-02-29T12:30:00Z")),
        ("20240229123059", Some("2024-02-29T12:30:59Z")),
        ("946684800", Some("2000-01-01")),
        ("1483228800", Some("2017-01-01")),
        ("0", None),
        ("1000", None),
        ("20230229", None),
        ("946684800000", None),
        ("1288834974657", None),
        ("1970-01-01T00:00:02.024Z", None),
        ("1969-01-01", None),
    ] {
        let text = format!("time:41 sequence:12 epoch:{epoch}");
        let found = text.parse::<Layout>().err().map(|cause| match cause {
            ParseError::AmbiguousEpoch { meant_ms, .. } => Iso(meant_ms).to_string(),
            other => panic!("{other}"),
        });
        assert_eq!(found.as_deref(), meant, "{epoch}");
    }
}
