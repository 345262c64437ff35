//! Recognizes two-way logical replication, under which a server needs a node ID of its own.

use serde::de::IgnoredAny;

use crate::pg::error::{Code, Error};
use crate::pg::{catalog, spi};

/// Whether a table with a Snowflake default is published, and is also filled by an enabled
/// subscription with `origin = none`. The generator asks about once a second, so a database without
/// such a subscription is spared the query.
pub fn is_two_way() -> bool {
    catalog::has_subscription_without_origin()
        && !spi::query::<IgnoredAny>(TWO_WAY_SQL, &[]).is_empty()
}

pub fn explain() -> Error {
    Error::new(Code::ERRCODE_CANT_CHANGE_RUNTIME_PARAM, "sequencer.node_id must be set under two-way replication")
        .detail("A table with a Snowflake default is published, and is also filled by a subscription with origin = none. Unset, both servers may have the same node ID.")
        .hint("Have a superuser give each server its own sequencer.node_id. One of them may be 0.")
}

/// A partitioned table may be published, subscribed and given its default at different levels, so
/// tables are compared by their roots. This runs under the mark's lock, so it must lock no table, as
/// `pg_get_publication_tables` would.
const TWO_WAY_SQL: &str = "
    WITH users AS (
        SELECT d.classid, d.objid
        FROM pg_proc AS f
        JOIN pg_depend AS d ON d.refclassid = f.tableoid AND d.refobjid = f.oid
        WHERE f.proname IN ('snowflake_nextval', 'snowflake_generate', 'snowflake_generate_ordered')
          AND f.probin ~ '(^|/)sequencer$'
    ), generated (relid) AS (
        SELECT adrelid FROM pg_attrdef AS d JOIN users ON classid = d.tableoid AND objid = d.oid
        UNION
        SELECT column_of.objid
        FROM users
        JOIN pg_depend AS column_of ON column_of.refclassid = users.classid AND column_of.refobjid = users.objid
        WHERE users.classid = 'pg_type'::regclass AND column_of.classid = 'pg_class'::regclass
    )
    SELECT coalesce(pg_partition_root(relid), relid) FROM generated
    INTERSECT
    SELECT coalesce(pg_partition_root(srrelid), srrelid)
    FROM pg_subscription_rel JOIN pg_subscription AS s ON s.oid = srsubid
    WHERE subenabled AND lower(suborigin) = 'none'
    INTERSECT
    SELECT coalesce(pg_partition_root(oid), oid)
    FROM pg_class
    WHERE relkind IN ('r', 'p') AND relpersistence = 'p' AND (oid IN (SELECT prrelid FROM pg_publication_rel)
       OR relnamespace IN (SELECT pnnspid FROM pg_publication_namespace)
       OR EXISTS (SELECT FROM pg_publication WHERE puballtables))";
