//! The audit's check for narrow columns that a move to Snowflake IDs has left behind.

use sequencer_rules::adopt::risks::narrow_columns::Clues;
use sequencer_rules::adopt::sql;
use sequencer_rules::adopt::survey::{Key, SuspectedReference};
use sequencer_rules::audit::{Finding, Severity};
use serde::Deserialize;

use super::survey;
use crate::pg::spi;

/// Finds the narrow columns that seem to hold the IDs of a key with a Snowflake default.
pub fn check() -> Vec<Finding> {
    #[derive(Deserialize)]
    struct Generated {
        schema: String,
        table: String,
        column: String,
    }

    let generated: Vec<Generated> = spi::scan(GENERATED_KEYS_SQL, &[]);
    if generated.is_empty() {
        return Vec::new();
    }
    let keys = Vec::from_iter(generated.iter().map(|it| Key {
        table: it.table.clone(),
        column: it.column.clone(),
        ..Key::default()
    }));
    let clues = Clues::new(&keys, &[], generated.iter().map(|it| &it.schema).collect());
    let finding = |column: SuspectedReference| {
        let object = format!("{}.{}", column.table, column.name);
        let finding = format!(
            "It is too narrow for a Snowflake ID, but seems to hold {}.",
            clues.whose(&column)?
        );
        let hint = format!(
            "If it does, run the plan of snowflake_widen(tables => '{{}}', also => ARRAY[{}]).",
            sql::literal(&object)
        );
        Some(Severity::Warning.finding(&object, finding, hint))
    };
    survey::suspected_references().into_iter().filter_map(finding).collect()
}

const GENERATED_KEYS_SQL: &str = "
    SELECT c.relnamespace::regnamespace AS schema, format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
           quote_ident(a.attname) AS column
    FROM pg_proc AS f
    JOIN pg_depend AS call ON call.refclassid = f.tableoid AND call.refobjid = f.oid
    JOIN pg_attrdef AS d ON d.tableoid = call.classid AND d.oid = call.objid
    JOIN pg_attribute AS a ON a.attrelid = d.adrelid AND a.attnum = d.adnum AND a.attinhcount = 0 AND a.atttypid = 'int8'::regtype
    JOIN pg_class AS c ON c.oid = d.adrelid
    WHERE f.probin ~ '(^|/)sequencer$' AND f.proname ~ '^snowflake_(nextval|generate)'
    ORDER BY 2, 3";
