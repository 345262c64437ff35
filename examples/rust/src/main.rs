//! Using sequencer from the `postgres` crate. Its argument is a connection string.

use std::error::Error;

use postgres::types::{FromSql, Type};
use postgres::{Client, NoTls};

/// A `ulid` in binary form: the 16 bytes of a UUID.
struct Ulid(u128);

impl FromSql<'_> for Ulid {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(u128::from_be_bytes(raw.try_into()?)))
    }

    fn accepts(sql_type: &Type) -> bool {
        sql_type.name() == "ulid"
    }
}

impl Ulid {
    fn to_uuid(&self) -> String {
        let hex = format!("{:032x}", self.0);
        [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let conninfo = std::env::args().nth(1).ok_or("usage: sequencer-example CONNECTION_STRING")?;
    let mut client = Client::connect(&conninfo, NoTls)?;
    client.batch_execute(
        "CREATE TABLE orders (
            id bigint PRIMARY KEY DEFAULT snowflake_generate(),
            ref ulid NOT NULL UNIQUE DEFAULT ulid_generate(),
            item text NOT NULL
        )",
    )?;

    // The driver reads every value in binary, so a ulid's 26 characters take a cast.
    let insert = "INSERT INTO orders (item) VALUES ($1) RETURNING id, ref::text, ref";
    let row = client.query_one(insert, &[&"tea"])?;
    let (id, text, ulid): (i64, &str, Ulid) = (row.get(0), row.get(1), row.get(2));
    println!("id: {id}");
    println!("ulid: {text}");

    // It sends a &str only for a parameter of a text type.
    let row = client.query_one("SELECT snowflake_node($1, $2::text)", &[&id, &"default"])?;
    println!("node: {}", row.get::<_, i32>(0));
    let row = client.query_one("SELECT item FROM orders WHERE ref = $1::text::ulid", &[&text])?;
    println!("item: {}", row.get::<_, &str>(0));

    println!("uuid: {}", ulid.to_uuid());
    Ok(())
}
