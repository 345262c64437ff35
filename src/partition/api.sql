-- Maintaining partitions.

CREATE FUNCTION @extschema@.sequencer_maintain_partitions(
    tbl regclass,
    every interval,
    ahead integer DEFAULT 3,
    keep interval DEFAULT NULL,
    drop boolean DEFAULT false,
    OUT action text,
    OUT partition text,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_maintain_partitions_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_maintain_partitions(regclass, interval, integer, interval, boolean) IS
    'creates the coming partitions of a table, and removes the expired';

CREATE FUNCTION @extschema@.sequencer_create_partitions(
    tbl regclass,
    every interval,
    since timestamptz,
    OUT action text,
    OUT partition text,
    OUT note text
) RETURNS SETOF record
    VOLATILE PARALLEL UNSAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_create_partitions_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_create_partitions(regclass, interval, timestamptz) IS
    'creates the partitions of a table from a past time to the present';
