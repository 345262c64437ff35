//! The SQL edition gives the extension's results, and its SQLSTATEs.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use sequencer_core::id::layout::PRESETS;
use sequencer_tests::{SQL_EDITION, Server, Session, assert_has_all};

use super::tenant;

struct Editions {
    sessions: [Session; 2],
    /// How many queries gave rows, and how many failed.
    counts: [usize; 2],
    _server: Server,
}

impl Editions {
    fn start() -> Self {
        let server = Server::start();
        Self {
            sessions: [server.connect(), tenant(&server, "shop")],
            counts: [0; 2],
            _server: server,
        }
    }

    #[track_caller]
    fn agree(&mut self, sql: &str) {
        let [extension, portable] = self
            .sessions
            .each_mut()
            .map(|it| it.try_rows(sql).map_err(|error| error.code().unwrap().code().to_owned()));
        assert_eq!(portable, extension, "{sql}");
        assert!(
            !extension.as_ref().is_err_and(|code| code.starts_with("42")),
            "{sql} is not valid"
        );
        self.counts[usize::from(extension.is_err())] += 1;
    }
}

fn any_id(random: &mut StdRng) -> String {
    let id = match random.random_range(0..12) {
        0 => return "NULL::bigint".to_owned(),
        1 => *[i64::MIN, -1, 0, i64::MAX].choose(random).unwrap(),
        _ => random.random::<i64>() >> random.random_range(0..30),
    };
    format!("'{id}'::bigint")
}

fn any_time(random: &mut StdRng) -> String {
    let edges = [
        "NULL",
        "'infinity'",
        "'-infinity'",
        "'2024-01-01'",
        "'2023-12-31 23:59:59.9999'",
        "'1969-12-31 23:59:59.9999'",
        "'4000-01-01 BC'",
        "'200000-01-01'",
    ];
    if random.random_ratio(1, 4) {
        return format!("{}::timestamptz", edges.choose(random).unwrap());
    }
    let year =
        *[random.random_range(1960..2120), random.random_range(1..12_000)].choose(random).unwrap();
    format!("'{year:04}-03-04 05:06:07.{:06}'::timestamptz", random.random_range(0..1_000_000))
}

/// A layout as people type it. About half are valid.
fn any_layout(random: &mut StdRng) -> String {
    let pick = |random: &mut StdRng, from: &[&str]| (*from.choose(random).unwrap()).to_owned();
    if random.random_ratio(1, 5) {
        let name = PRESETS.choose(random).unwrap().0;
        return [
            name.to_owned(),
            format!(" {} ", name.to_uppercase()),
            format!("{name}x"),
            String::new(),
            format!("{name} tick:1s"),
            "x".repeat(1025),
        ]
        .choose(random)
        .unwrap()
        .clone();
    }
    let mut fields = Vec::from_iter(
        [("node", 0..20), ("slot", 0..12), ("sequence", 0..22)]
            .map(|(name, bits)| (name, random.random_range(bits).to_string())),
    );
    let epochs = [
        "2020-02-29",
        "2021-02-29",
        "2020-01-01T01:02:03Z",
        "2020-01-01 01:02:03.450+05:30",
        "2020-01-01t01:02-0800",
        "0001-01-01",
        "9998-12-31",
        "9999-01-01",
        "2020-01-01T24:00:00",
        "1288834974657",
        "946684800000",
        "0",
        "1000",
        "2024",
        "20240101",
        "202401",
        "1704067200",
        "-5",
        "now",
        "99999999999999999999",
    ];
    fields.push(("epoch", pick(random, &epochs)));
    fields.push((
        "tick",
        pick(random, &["1ms", "10 ms", "100MS", "1s", "1000ms", "1 s", "1ms", "5ms"]),
    ));
    fields.push((*["node", "colour"].choose(random).unwrap(), "1".to_owned()));
    let kept = [14, 14, 19, 10, 10, 1].map(|of_20| random.random_ratio(of_20, 20));
    let mut fields = Vec::from_iter(fields.into_iter().zip(kept).filter(|it| it.1).map(|it| it.0));
    fields.shuffle(random);
    let place = if random.random_ratio(1, 15) { fields.len() } else { 0 };
    fields.insert(place, ("time", random.random_range(0..52).to_string()));
    let (colon, space) =
        (pick(random, &[":", ": ", " : "]), pick(random, &[" ", ", ", ",", "\n "]));
    Vec::from_iter(fields.iter().map(|(name, value)| format!("{name}{colon}{value}"))).join(&space)
}

#[test]
fn the_presets_are_the_same() {
    let list = SQL_EDITION
        .split_once("presets CONSTANT jsonb := '")
        .unwrap()
        .1
        .split_once('\'')
        .unwrap()
        .0;
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(list).unwrap(),
        serde_json::Value::from_iter(PRESETS)
    );
}

#[test]
fn the_default_layouts_short_cut_is_what_parsing_gives() {
    Editions::start().sessions[1]
        .holds("SELECT sequencer_parse('default') = sequencer_parse_text('default')");
}

#[test]
fn snowflake_decoders_and_bounds_agree() {
    let (mut editions, random) = (Editions::start(), &mut StdRng::seed_from_u64(1));
    let layouts = PRESETS
        .map(|it| format!(", '{}'", it.0))
        .into_iter()
        .chain([String::new(), ", NULL".to_owned()]);
    let layouts =
        Vec::from_iter(layouts.chain((0..500).map(|_| format!(", '{}'", any_layout(random)))));
    for layout in layouts {
        let rows =
            Vec::from_iter((0..12).map(|_| format!("({}, {})", any_id(random), any_time(random))))
                .join(", ");
        let decoders = ["timestamp", "node", "slot", "worker", "sequence", "decode"]
            .map(|it| format!("snowflake_{it}(id{layout})"))
            .join(", ");
        editions.agree(&format!("SELECT {decoders}, snowflake_min(at{layout}), snowflake_max(at{layout}) FROM (VALUES {rows}) AS t (id, at)"));
    }
    assert!(editions.counts.iter().all(|&count| count > 100), "{:?}", editions.counts);
}

#[test]
fn ulids_and_uuids_agree() {
    let (mut editions, random) = (Editions::start(), &mut StdRng::seed_from_u64(2));
    for _ in 0..200 {
        let (at, id) = (any_time(random), format!("'{:032x}'::uuid", random.random::<u128>()));
        editions.agree(&format!(
            "SELECT ulid_min({at})::uuid, ulid_max({at})::uuid, uuidv7_min({at}), uuidv7_max({at}),
                    ulid_timestamp({id}), uuidv7_timestamp({id}), uuidv7_timestamp(uuidv7_max({at}))"
        ));
        editions.agree(&format!("SELECT ulid_timestamp(ulid_generate_at({at})), uuidv7_timestamp(uuidv7_generate_at({at}))"));
    }
    assert!(editions.counts[1] > 10);
}

#[test]
fn encodings_agree() {
    let (mut editions, random) = (Editions::start(), &mut StdRng::seed_from_u64(3));
    let characters = Vec::from_iter("0000001179AFGLOUZailoz-_ =é".chars());
    for _ in 0..600 {
        let alphabet = [
            "",
            ", 'base62'",
            ", 'crockford'",
            ", ' Crockford'",
            ", 'base64url'",
            ", 'hex'",
            ", NULL",
        ]
        .choose(random)
        .unwrap();
        let (id, text) = (
            any_id(random),
            String::from_iter(
                (0..random.random_range(0..15)).map(|_| characters.choose(random).unwrap()),
            ),
        );
        editions.agree(&format!(
            "SELECT id_encode({id}{alphabet}), id_decode(id_encode({id}{alphabet}){alphabet})"
        ));
        editions.agree(&format!("SELECT id_decode('{text}'{alphabet})"));
    }
    editions.agree("SELECT id_decode(repeat('0', 1025))");
    assert!(editions.counts[1] > 100);
}

#[test]
fn generators_and_the_mark_agree() {
    let mut editions = Editions::start();
    editions.sessions[0].run("SET sequencer.node_id = 9");
    editions.sessions[1].run("SELECT sequencer_set_node(9), sequencer_allow_layouts()");
    let others = [
        "time:20 sequence:1 node:4",
        "time:41 node:4 sequence:12 epoch:2200-01-01",
        "time:31 node:4 sequence:3 tick:1s",
        "nope",
    ];
    for layout in PRESETS.map(|it| it.0).into_iter().chain(others) {
        for generator in ["generate", "generate_ordered", "nextval"] {
            editions.agree(&format!(
                "SELECT node, created_at - clock_timestamp() BETWEEN '-10 s' AND '0' FROM snowflake_decode(snowflake_{generator}('{layout}'), '{layout}')"
            ));
        }
    }
    editions.agree("SELECT snowflake_generate(NULL), sequencer_advance(NULL)");
    editions.agree("SELECT ulid_timestamp(ulid_generate()) - now() BETWEEN '-1 ms' AND '10 s', uuidv7_timestamp(uuidv7_generate()) - now() BETWEEN '-1 ms' AND '10 s'");
    for at in ["infinity", "-infinity", "2600-01-01", "2500-01-01 00:00:00.5", "1900-01-01"] {
        editions.agree(&format!(
            "SELECT sequencer_advance('{at}'); SELECT last_value >> 29 FROM sequencer_mark"
        ));
    }
    editions.agree("SELECT snowflake_generate()");
}

#[test]
fn it_has_nothing_that_the_extension_lacks_and_refuses_to_join_it() {
    let mut editions = Editions::start();
    let calls = "SELECT proname, coalesce(proargnames, '{}'), provolatile, proparallel FROM pg_proc
                 WHERE pronamespace = 'public'::regnamespace AND proname !~ '^sequencer_' AND (proname !~ '^snowflake' OR 'layout' = ANY (proargnames))";
    let [extension, portable] = editions.sessions.each_mut().map(|it| it.lines(calls));
    assert_eq!(portable.len(), 23);
    assert_has_all("the extension", &extension, &portable);
    editions.sessions[0].fails(SQL_EDITION, "42710", "has the extension");
}
