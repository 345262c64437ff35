//! IDs as people paste them.

use sequencer_core::id::inspect::{Reading, inspect};
use serde_json::json;

/// 2026-06-01.
const NOW_MS: i64 = 1_780_272_000_000;
const DISCORD: &str = "175928847299117063";
const UUID: &str = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
const OBJECT_ID: &str = "56e1fc72e0c917e9c4714161";
const TYPEID: &str = "user_01h455vb4pex5vsknk084sn02q";

/// Lists the formats that `text` could be in, with the implausible ones in parentheses.
fn formats(text: &str) -> String {
    let show =
        |it: Reading| if it.plausible { it.format.to_owned() } else { format!("({})", it.format) };
    Vec::from_iter(inspect(text, NOW_MS).into_iter().map(show)).join(" ")
}

#[test]
fn what_copying_adds_is_forgiven() {
    for id in [
        DISCORD,
        UUID,
        OBJECT_ID,
        TYPEID,
        "01GV5PA9EQG7D82Q3Y4PKBZSYV",
        "0ujtsYcgvSTl8PAuAdqWYSMnLOv",
        "9m4e2mr0ui3e8a215n4g",
    ] {
        let bare = inspect(id, NOW_MS);
        assert!(bare[0].plausible, "{id}");
        for pasted in [
            " ?\r\n",
            "\"?\"",
            "'?',",
            "“?”",
            "`?`",
            "{?}",
            "[\"?\"]",
            "(?).",
            "\u{a0}?\u{200b}",
            "\u{feff}?",
            "\u{202a}?\u{202c}",
            "\\\"?\\\"",
            "=\"?\"",
            "#?",
            "<@!?>",
            "URN:UUID:?",
            "ObjectId(\"?\")",
            "new ObjectId('?')",
            "{\"_id\": {\"$oid\": \"?\"}}",
            "\"id\": ?,",
            "'?'::uuid;",
            "'?'::pg_catalog.numeric(20,0)",
            "CAST('?' AS character varying)",
            "BSON::ObjectId('?')",
            "User ID: ?",
            "request_id=?",
            "\\\"id_str\\\" : ?",
            "- **?**",
            "| ? |",
            "<https://example.com/?|an order>",
            "https://example.com/?/photo/1",
            "https://example.com/orders/?",
            "example.com/a/?/",
            "/orders/?",
            "<https://example.com/?>",
            "https://example.com/a/?§s=20#top",
            "https://example.com/find§page=a&id=?",
            "https://example.com/app#/orders/?",
        ] {
            let pasted = pasted.replace('?', id).replace('§', "?");
            assert_eq!(inspect(&pasted, NOW_MS), bare, "{pasted}");
        }
    }
}

#[test]
fn an_id_is_found_inside_other_text() {
    const KSUID: &str = "0ujtsYcgvSTl8PAuAdqWYSMnLOv";
    const ULID: &str = "01HK153X009AY8VVR14D2PF2DB";
    let plausible =
        |text: &str| Vec::from_iter(inspect(text, NOW_MS).into_iter().filter(|it| it.plausible));
    for id in [DISCORD, UUID, OBJECT_ID, KSUID, ULID] {
        for pasted in [
            "Key (id)=(?) already exists.",
            "2026-01-01 12:00:00.123 UTC [41234] ERROR:  order ? was not found",
            r#"{"level":"warn","ts":1767225600000,"order":"?"}"#,
            "order_?",
            "sk_live_?",
            "INV-?",
            "id::text LIKE '%?%'",
            "\u{1b}[Korder ? from me",
            r"error\n?",
            "\u{1b}[31m?\u{1b}[0m",
            "next=%2Forders%2F?",
            "ts=1780271999303339 order=?",
            "export-?-final.csv",
            "https://cdn.example.com/avatars/?.webp",
            "Opening https://example.com/orders/?, please wait...",
        ] {
            let pasted = pasted.replace('?', id);
            assert_eq!(plausible(&pasted).first(), plausible(id).first(), "{pasted}");
        }
    }
    for (pasted, format, time_ms) in [
        (r"\x018cc251f4007abc8def0123456789ab", "uuid", 1_704_067_200_000_i64),
        ("0x018CC251F4007ABC8DEF0123456789AB", "uuid", 1_704_067_200_000),
        ("order_01HK153X009AY8VVR14D2PF2DB", "ulid", 1_704_067_200_000),
        ("ord175928847299117063", "default", 1_746_011_905_796),
        ("0AWE5HZP3SKTK", "tsid", 1_671_371_237_296),
        ("/web/statuses/101767036616676231", "mastodon", 1_552_841_745_249),
        ("see https://x.com/a/status/175928847299117063.", "twitter", 1_330_779_680_453),
    ] {
        let first = plausible(pasted).remove(0);
        assert_eq!(
            (first.format, first.time_us),
            (format, Some(i128::from(time_ms) * 1000)),
            "{pasted}"
        );
    }
    let both = plausible(&format!("user {OBJECT_ID} opened {KSUID}, and {KSUID} again"));
    assert_eq!(Vec::from_iter(both.iter().map(|it| it.format)), ["objectid", "ksuid"]);
}

#[test]
fn a_number_is_read_as_programs_print_it() {
    for pasted in [
        "175928847299117063n",
        "175928847299117063L",
        "175928847299117063.0",
        "1.75928847299117063E+17",
        "175,928,847,299,117,063",
        "175,928,847,299,117,063.00",
        "175.928.847.299.117.063",
        "175 928 847 299 117 063",
        "175\u{202f}928\u{202f}847\u{202f}299\u{202f}117\u{202f}063",
        "175'928'847'299'117'063",
        "175_928_847_299_117_063",
        "NumberLong(\"175928847299117063\")",
        "1759288472\u{200b}99117063",
    ] {
        assert_eq!(inspect(pasted, NOW_MS), inspect(DISCORD, NOW_MS), "{pasted}");
    }
    assert_eq!(inspect("-1", NOW_MS), inspect("18446744073709551615", NOW_MS));
}

#[test]
fn a_rounded_number_is_said_to_be() {
    for (pasted, want) in [
        ("1.87536E+17", Some("was rounded")),
        ("1,87536e17", Some("was rounded")),
        ("187535720448397300", Some("may have been")),
        ("187535720448397000", Some("may have been")),
        ("175928847299117056.0", Some("may have been")),
        ("187535720448397319", None),
        ("187535720448397310", None),
        ("9007199254740990", None),
    ] {
        let first = inspect(pasted, NOW_MS).remove(0);
        let said = first.parts["rounded"].as_str();
        assert_eq!(said.map(|it| it.contains(want.unwrap_or("?"))), want.map(|_| true), "{pasted}");
        assert_eq!(first.parts.get("sequence").is_none(), want == Some("was rounded"), "{pasted}");
    }
}

#[test]
fn the_likeliest_reading_comes_first() {
    for (pasted, starts) in [
        (DISCORD, "default cluster twitter discord "),
        ("https://discord.com/channels/1/2/175928847299117063", "discord default "),
        ("1050118621198921728", "twitter discord "),
        ("https://mobile.twitter.com/a/status/175928847299117063?s=20", "twitter default "),
        ("https://www.instagram.com/p/z-arAqi4DP/", "instagram "),
        ("https://www.instagram.com/p/BsOGulcndj-/embed/captioned/", "instagram "),
        ("https://mastodon.social/@a/109318821117356215", "mastodon "),
        ("User_01h455vb4pex5vsknk084sn02q", "typeid"),
        ("017f22e2\u{2011}79b0–7cc3-98c4-dc0c0c07398f", "uuid "),
        ("https://box.com/175928847299117063", "default "),
        ("123456789", "(default) "),
    ] {
        assert!(formats(pasted).starts_with(starts), "{pasted}: {}", formats(pasted));
    }
    for (case, pasted, want) in [
        ("version 7", UUID, "uuid ulid"),
        (
            "a random UUID, though its first bits are a time",
            "017f22e2-79b0-4cc3-98c4-dc0c0c07398f",
            "uuid (ulid)",
        ),
        ("a ULID that was stored as a UUID", "0195c9a1-0e22-1027-43f4-0b1ec21025b7", "ulid (uuid)"),
        ("nil", "00000000-0000-0000-0000-000000000000", "(ulid) (uuid)"),
        ("a ULID in lower case", "01jq4t23h220km7x0b3v1109dq", "ulid typeid"),
        ("the future", "ffffffff0000000000000000", "(objectid)"),
    ] {
        assert_eq!(formats(pasted), want, "{case}");
    }
}

#[test]
fn a_reading_has_its_time_and_parts() {
    let discord = inspect(DISCORD, NOW_MS).into_iter().find(|it| it.format == "discord").unwrap();
    assert_eq!(discord.time_us, Some(1_462_015_105_796_000));
    assert_eq!(discord.parts, json!({"id": DISCORD, "node": 1, "slot": 0, "sequence": 7}));
    let xid = &inspect("9m4e2mr0ui3e8a215n4g", NOW_MS)[0].parts;
    assert_eq!(
        *xid,
        json!({"id": "9m4e2mr0ui3e8a215n4g", "machine": "60f486", "pid": 0xe428, "counter": 4_271_561})
    );
    assert_eq!(inspect(TYPEID, NOW_MS)[0].parts["uuid"], "01890a5d-ac96-774b-bcce-b302099a8057");
}

#[test]
fn what_is_no_id_has_no_reading() {
    for text in [
        "",
        " ",
        "\"\"",
        "hello",
        "Mississippi",
        "42",
        "0",
        "3.14",
        "2024-01-01",
        "12/25/2026",
        "2026-01-01 12:00:00.123 UTC [41234] LOG:  took 1767225600000 ms in internationalization",
        "1,2,3",
        "1.234,567.890",
        "1e400",
        "12e15",
        "99999999999999999999999",
        "https://example.com/",
        "https://example.com/p/z-arAqi4DP",
        "::",
        "17592884729911...",
        "see 17592884729911706… for more",
        "https://www.instagram.com/cristiano/followers/",
        "https://www.instagram.com/share/p/BAFxT3kq9a",
    ] {
        assert_eq!(formats(text), "", "{text}");
    }
}
