-- sequencer 0.3.0, SQL edition: Snowflake IDs, ULIDs and version 7 UUIDs where no library can be loaded.
--
-- Run this file as the database's owner. It is one statement, which installs into the current schema.
-- Running it again is harmless, and running a newer one upgrades. docs/sql-edition.md is its manual.
-- Names that start with sequencer_ are internal, apart from the three under "Administration".

DO $install$
DECLARE
    -- Each @schema@ is replaced by the schema's name, so that no search path can redirect a reference.
    script CONSTANT pg_catalog.text := $script$

---- Layouts: which bits of an ID hold its time, node, slot and sequence.

-- A preset's name or a list of fields. A CHECK here would keep the planner from folding constants.
DO $$ BEGIN
    CREATE DOMAIN @schema@.snowflake_layout AS text;
    CREATE TYPE @schema@.sequencer_fields AS (
        epoch_ms bigint, tick_ms integer,
        end_ms bigint,    -- The first time that has no ID.
        max_ticks bigint, -- The highest value of the time field that decodes.
        max_id bigint, time_shift integer,
        node_bits integer, node_shift integer, slot_bits integer, slot_shift integer,
        sequence_bits integer, sequence_shift integer);
EXCEPTION WHEN duplicate_object THEN NULL;
END $$;

-- Returns Unix milliseconds, or NULL if the text is not a valid epoch.
CREATE OR REPLACE FUNCTION @schema@.sequencer_parse_epoch(epoch text) RETURNS numeric
IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET standard_conforming_strings = on LANGUAGE plpgsql AS $$
DECLARE
    month CONSTANT text := '(0[1-9]|1[0-2])';
    day CONSTANT text := '(0[1-9]|[12][0-9]|3[01])';
    hour CONSTANT text := '([01][0-9]|2[0-3])';
BEGIN
    -- A number that looks like a year, a date or Unix seconds is probably not milliseconds.
    IF epoch ~ format('^((19|2[01])[0-9]{2}(%s(%s(%s([0-5][0-9]){1,2})?)?)?|[1-9][0-9]{8,9})$', month, day, hour) THEN
        RETURN NULL;
    ELSIF epoch ~ '^[0-9]+$' THEN
        RETURN epoch::numeric;
    ELSIF epoch !~ format('^(?!0000)[0-9]{4}-%s-%s([t ]%s:[0-5][0-9](:[0-5][0-9](\.[0-9]{1,3}0{0,6})?)?(z|[+-](0[0-9]|1[0-5])(:?[0-5][0-9])?)?)?$', month, day, hour) THEN
        RETURN NULL;
    ELSIF substr(epoch, 9, 2)::integer > extract(day FROM (left(epoch, 8) || '01')::date + interval '1 month - 1 day') THEN
        RETURN NULL;
    END IF;
    RETURN extract(epoch FROM epoch::timestamptz) * 1000;
END $$;

CREATE OR REPLACE FUNCTION @schema@.sequencer_parse_text(layout @schema@.snowflake_layout) RETURNS @schema@.sequencer_fields
IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on LANGUAGE plpgsql AS $$
DECLARE
    presets CONSTANT jsonb := '{
        "default": "time:41 node:5 slot:5 sequence:12",
        "cluster": "time:41 node:10 sequence:12",
        "javascript": "time:38 node:4 sequence:11 tick:10ms",
        "twitter": "time:41 node:5 slot:5 sequence:12 epoch:1288834974657",
        "discord": "time:42 node:5 slot:5 sequence:12 epoch:2015-01-01",
        "instagram": "time:41 node:13 sequence:10 epoch:1314220021721",
        "sonyflake": "time:39 sequence:8 node:16 epoch:2014-09-01 tick:10ms",
        "mastodon": "time:48 sequence:16 epoch:1970-01-01",
        "pgedge": "time:41 node:10 sequence:12 epoch:2023-01-01",
        "pg_snowid": "time:42 node:10 sequence:12",
        "tsid": "time:42 node:10 sequence:12 epoch:2020-01-01",
        "shardingsphere": "time:41 node:10 sequence:12 epoch:2016-11-01"}';
    last_ms CONSTANT bigint := 9224318015999999; -- The last that a timestamptz holds.
    words text := trim(regexp_replace(lower(layout COLLATE "C"), '[\s,]+', ' ', 'g'));
    l @schema@.sequencer_fields := (0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    epoch numeric := 1704067200000;
    field text; name text; value text; seen text[] := '{}'; problem text;
    time_bits integer := 0; bits integer := 0;
BEGIN
    IF octet_length(layout) > 1024 THEN
        RAISE 'input for type snowflake_layout is too long' USING ERRCODE = 'program_limit_exceeded';
    END IF;
    -- Each shift first counts the bits down to the end of its field.
    FOREACH field IN ARRAY regexp_split_to_array(coalesce(presets ->> words, words), ' (?=[a-z])(?!m?s( |$))') LOOP
        name := trim(split_part(field, ':', 1));
        value := trim(substring(field FROM ':(.*)'));
        IF name = ANY (seen) THEN
            problem := format('Field "%s" is given twice.', name);
        ELSIF name = 'epoch' THEN
            epoch := @schema@.sequencer_parse_epoch(value);
        ELSIF name = 'tick' AND replace(value, ' ', '') ~ '^(10{0,3}ms|1s)$' THEN
            l.tick_ms := replace(replace(replace(value, ' ', ''), 'ms', ''), 's', '000');
        ELSIF name IN ('time', 'node', 'slot', 'sequence') AND value ~ '^\+?0*[0-9]{1,2}$' AND (name = 'time') = (bits = 0) THEN
            bits := bits + value::integer;
            CASE name
                WHEN 'time' THEN time_bits := value;
                WHEN 'node' THEN l.node_bits := value; l.node_shift := bits;
                WHEN 'slot' THEN l.slot_bits := value; l.slot_shift := bits;
                WHEN 'sequence' THEN l.sequence_bits := value; l.sequence_shift := bits;
            END CASE;
        ELSE
            problem := coalesce(problem, format('"%s" is neither a preset nor a valid field in that place.', field));
        END IF;
        seen := seen || name;
    END LOOP;
    problem := coalesce(problem, CASE
        WHEN time_bits = 0 OR l.sequence_bits NOT BETWEEN 1 AND 20 OR l.slot_bits > 10 OR l.node_bits + l.slot_bits > 31 OR bits > 64
        THEN 'It needs a time, a sequence of 1 to 20 bits, and at most 10 bits of slot, 31 of node and slot, and 64 in all.'
        WHEN (epoch BETWEEN -62135596800000 AND 253370764799999 AND epoch % l.tick_ms = 0) IS NOT TRUE
        THEN 'The epoch must be a whole number of ticks, written as in 2024-01-01T00:00:00Z or in Unix milliseconds.' END);
    IF problem IS NOT NULL THEN
        RAISE 'invalid input syntax for type snowflake_layout: "%"', layout USING ERRCODE = 'invalid_text_representation', DETAIL = problem,
            HINT = 'Name a preset, or list fields, as in "time:41 node:10 sequence:12 epoch:2024-01-01".';
    END IF;

    l.epoch_ms := epoch;
    l.time_shift := bits - time_bits;
    l.node_shift := bits - l.node_shift;
    l.slot_shift := bits - l.slot_shift;
    l.sequence_shift := bits - l.sequence_shift;
    l.max_id := 9223372036854775807 >> greatest(63 - bits, 0);
    l.end_ms := least(epoch + ((l.max_id >> l.time_shift) + 1.0) * l.tick_ms, last_ms + 1);
    l.max_ticks := least(9223372036854775807 >> (63 - time_bits), (last_ms - l.epoch_ms) / l.tick_ms);
    RETURN l;
END $$;

-- For a constant layout this runs once, when the query is planned. The usual one is spared the parsing.
CREATE OR REPLACE FUNCTION @schema@.sequencer_parse(layout @schema@.snowflake_layout) RETURNS @schema@.sequencer_fields
IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
BEGIN
    IF layout IN ('default', 'time:41 node:5 slot:5 sequence:12 epoch:2024-01-01 tick:1ms') THEN
        RETURN (1704067200000, 1, 3903090455552, 2199023255551, 9223372036854775807, 22, 5, 17, 5, 12, 12, 0);
    END IF;
    RETURN @schema@.sequencer_parse_text(layout);
END $$;

---- Decoders and bounds. Those that are not STRICT are inlined, which leaves only shifts and masks.

CREATE OR REPLACE FUNCTION @schema@.sequencer_time(ms bigint) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
RETURN (timestamp '1970-01-01' + ms / 86400000 * interval '1 day' + ms % 86400000 * interval '1 ms') AT TIME ZONE interval '0';

-- Unix milliseconds, with large numbers for the infinities.
CREATE OR REPLACE FUNCTION @schema@.sequencer_ms(at timestamptz) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
RETURN greatest(-1e18, least(1e18, floor(extract(epoch FROM at AT TIME ZONE interval '0') * 1000)));

-- The time field, read as unsigned.
CREATE OR REPLACE FUNCTION @schema@.sequencer_ticks(id bigint, l @schema@.sequencer_fields) RETURNS bigint IMMUTABLE PARALLEL SAFE
RETURN (id >> l.time_shift) & (9223372036854775807 >> (l.time_shift - 1));

CREATE OR REPLACE FUNCTION @schema@.sequencer_id_time(id bigint, l @schema@.sequencer_fields) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN @schema@.sequencer_ticks(id, l) <= l.max_ticks
    THEN @schema@.sequencer_time(@schema@.sequencer_ticks(id, l) * l.tick_ms + l.epoch_ms) END;

CREATE OR REPLACE FUNCTION @schema@.sequencer_part(id bigint, l @schema@.sequencer_fields, part text) RETURNS integer IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN @schema@.sequencer_ticks(id, l) <= l.max_ticks THEN CASE part
    WHEN 'node' THEN (id >> l.node_shift) & ((1::bigint << l.node_bits) - 1)
    WHEN 'slot' THEN (id >> l.slot_shift) & ((1 << l.slot_bits) - 1)
    WHEN 'sequence' THEN (id >> l.sequence_shift) & ((1 << l.sequence_bits) - 1) END END;

CREATE OR REPLACE FUNCTION @schema@.sequencer_bound(ms bigint, l @schema@.sequencer_fields, is_upper boolean) RETURNS bigint IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN ms < l.epoch_ms THEN -is_upper::integer
    WHEN ms >= l.end_ms THEN l.max_id
    ELSE ((ms - l.epoch_ms) / l.tick_ms << l.time_shift) | (is_upper::integer * ((1::bigint << l.time_shift) - 1)) END;

CREATE OR REPLACE FUNCTION @schema@.snowflake_timestamp(id bigint, layout @schema@.snowflake_layout) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_id_time(id, @schema@.sequencer_parse(layout));

CREATE OR REPLACE FUNCTION @schema@.snowflake_node(id bigint, layout @schema@.snowflake_layout) RETURNS integer IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_part(id, @schema@.sequencer_parse(layout), 'node');

CREATE OR REPLACE FUNCTION @schema@.snowflake_slot(id bigint, layout @schema@.snowflake_layout) RETURNS integer IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_part(id, @schema@.sequencer_parse(layout), 'slot');

CREATE OR REPLACE FUNCTION @schema@.snowflake_sequence(id bigint, layout @schema@.snowflake_layout) RETURNS integer IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_part(id, @schema@.sequencer_parse(layout), 'sequence');

CREATE OR REPLACE FUNCTION @schema@.snowflake_worker(id bigint, layout @schema@.snowflake_layout) RETURNS integer IMMUTABLE PARALLEL SAFE
RETURN (@schema@.snowflake_node(id, layout) << (@schema@.sequencer_parse(layout)).slot_bits) | @schema@.snowflake_slot(id, layout);

CREATE OR REPLACE FUNCTION @schema@.snowflake_decode(id bigint, layout @schema@.snowflake_layout,
    OUT created_at timestamptz, OUT node integer, OUT slot integer, OUT worker integer, OUT sequence integer) IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT @schema@.sequencer_id_time(id, l), node, slot, (node << l.slot_bits) | slot, @schema@.sequencer_part(id, l, 'sequence')
    FROM @schema@.sequencer_parse(layout) AS l, @schema@.sequencer_part(id, l, 'node') AS node, @schema@.sequencer_part(id, l, 'slot') AS slot
    WHERE node IS NOT NULL;
END;

CREATE OR REPLACE FUNCTION @schema@.snowflake_min(at timestamptz, layout @schema@.snowflake_layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_bound(@schema@.sequencer_ms(at), @schema@.sequencer_parse(layout), false);

CREATE OR REPLACE FUNCTION @schema@.snowflake_max(at timestamptz, layout @schema@.snowflake_layout) RETURNS bigint IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_bound(@schema@.sequencer_ms(at), @schema@.sequencer_parse(layout), true);

---- Leaving the layout out. Nothing here can check a call against its column, so either every ID has
---- the default layout's times, or every call names its layout. sequencer_allow_layouts() switches over.

DO $$ BEGIN
    CREATE FUNCTION @schema@.sequencer_allows_layouts() RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN false;
EXCEPTION WHEN duplicate_function THEN NULL;
END $$;

CREATE OR REPLACE FUNCTION @schema@.sequencer_omitted_layout(function text) RETURNS @schema@.snowflake_layout
IMMUTABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
BEGIN
    IF @schema@.sequencer_allows_layouts() THEN
        RAISE '%() needs a layout in this database', function USING ERRCODE = 'invalid_parameter_value',
            DETAIL = 'Since sequencer_allow_layouts() was called, a column can have any layout.',
            HINT = 'Pass the layout that is in the column''s default. With another one, a DELETE can take the wrong rows.';
    END IF;
    RETURN 'default';
END $$;

-- Gives each function above a form with no layout. They are functions of their own, so that pg_depend shows who uses them.
DO $$
DECLARE f record;
BEGIN
    FOR f IN SELECT oid, proname, proargnames[1] AS argument, prorettype::regtype AS result,
                    regexp_replace(pg_get_function_arguments(oid), ', layout .*\.snowflake_layout', '') AS arguments
             FROM pg_proc WHERE pronamespace = '@schema@'::regnamespace AND pronargs = 2
                 AND proname ~ '^snowflake_(timestamp|node|slot|sequence|worker|decode|min|max)$' LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION @schema@.%1$I(%2$s) RETURNS %3$s IMMUTABLE PARALLEL SAFE
            RETURN @schema@.%1$I(%4$I, @schema@.sequencer_omitted_layout(%1$L))', f.proname, f.arguments, f.result, f.argument);
    END LOOP;
END $$;

---- The Snowflake generator.
--
-- Each tick is divided into 2^20 positions, and a sequence for each length of tick holds the last position
-- that is used. An ID takes the next free positions, from the clock's onwards, as many as its layout's
-- sequence field leaves it. So no two IDs of a layout have the same tick and sequence number. Positions are taken under
-- a lock, and are in the WAL before any row that holds the ID. A row that survives a crash, a failover or
-- a dump therefore has a position that is still marked as used.

-- The first four are the extension's, in its formats, so that a dump moves between the editions.
-- With this INCREMENT, nextval fails, so USAGE on a sequence changes nothing.
DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['@schema@.sequencer_mark', '@schema@.sequencer_claim', '@schema@.sequencer_half', '@schema@.sequencer_leases',
        '@schema@.sequencer_last_mark', '@schema@.sequencer_last_1ms', '@schema@.sequencer_last_10ms', '@schema@.sequencer_last_100ms', '@schema@.sequencer_last_1000ms'] LOOP
        CONTINUE WHEN to_regclass(name) IS NOT NULL;
        EXECUTE format('CREATE SEQUENCE %1$s INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806; GRANT SELECT ON %1$s TO PUBLIC', name);
    END LOOP;
    -- The generator locks this. Any role could hold an advisory lock, and VACUUM would lock a table.
    IF to_regclass('@schema@.sequencer_lock') IS NULL THEN
        CREATE VIEW @schema@.sequencer_lock AS SELECT;
    END IF;
END $$;

CREATE OR REPLACE FUNCTION @schema@.sequencer_read(sequence regclass) RETURNS bigint VOLATILE
RETURN coalesce(pg_sequence_last_value(sequence), 0);

CREATE OR REPLACE FUNCTION @schema@.sequencer_state(tick_ms integer) RETURNS regclass IMMUTABLE
RETURN CASE WHEN tick_ms = 1 THEN '@schema@.sequencer_last_1ms'::regclass WHEN tick_ms = 10 THEN '@schema@.sequencer_last_10ms'
    WHEN tick_ms = 100 THEN '@schema@.sequencer_last_100ms' WHEN tick_ms = 1000 THEN '@schema@.sequencer_last_1000ms' END;

CREATE OR REPLACE FUNCTION @schema@.sequencer_node_id() RETURNS bigint VOLATILE
RETURN @schema@.sequencer_read('@schema@.sequencer_claim') >> 32;

CREATE OR REPLACE FUNCTION @schema@.sequencer_now_us() RETURNS bigint VOLATILE PARALLEL SAFE
RETURN (date_part('epoch', clock_timestamp()) * 1000000)::bigint;

-- The mark is a Unix second that every used position is before. This raises it to bound_s, and moves the
-- positions up into the second before that. It uses that second up if asked to, and also all that a restored mark
-- covers. The caller has the lock.
CREATE OR REPLACE FUNCTION @schema@.sequencer_raise_mark(bound_s bigint, is_used_up boolean) RETURNS void
VOLATILE STRICT SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    mark bigint := @schema@.sequencer_read('@schema@.sequencer_mark'::regclass);
    used_up_s bigint := greatest(is_used_up::integer * bound_s,
        (mark <> @schema@.sequencer_read('@schema@.sequencer_last_mark'::regclass))::integer * (mark >> 29));
BEGIN
    mark := (greatest(mark >> 29, bound_s) << 29) | ((@schema@.sequencer_node_id() <> 0)::integer << 28);
    PERFORM setval('@schema@.sequencer_mark', mark);
    -- Positions end in the year 2248.
    PERFORM setval(state, greatest(@schema@.sequencer_read(state),
        least(bound_s - 1, 8796093022) * 1000 / tick_ms << 20, (least(used_up_s, 8796093022) * 1000 / tick_ms << 20) - 1))
    FROM unnest('{1,10,100,1000}'::integer[]) AS tick_ms, @schema@.sequencer_state(tick_ms) AS state;
    PERFORM setval('@schema@.sequencer_last_mark', mark);
END $$;

-- The clock's position. PL/pgSQL compiles these three functions anew in each transaction, so they are kept small.
CREATE OR REPLACE FUNCTION @schema@.sequencer_position(tick_ms integer) RETURNS bigint VOLATILE
RETURN (extract(epoch FROM clock_timestamp()) * (1048576000 / tick_ms))::bigint;

-- Takes an ID's positions, and returns the last of them. It takes none unless the last used position is in the present
-- second, so that the mark covers it, and leaves room in the present tick. The caller has the lock.
CREATE OR REPLACE FUNCTION @schema@.sequencer_take(state regclass, used bigint, now bigint, tick_ms integer, sequence_bits integer) RETURNS bigint VOLATILE
RETURN CASE WHEN used BETWEEN now - now % (1048576000 / tick_ms) AND (now | 1048575) - 1 - (1048575 >> sequence_bits)
    THEN setval(state, greatest(used + 1 + (1048575 >> sequence_bits), now) | (1048575 >> sequence_bits)) END;

-- Returns NULL if the time or the node ID does not fit.
CREATE OR REPLACE FUNCTION @schema@.sequencer_compose(taken bigint, node bigint, l @schema@.sequencer_fields) RETURNS bigint IMMUTABLE
RETURN CASE WHEN (taken >> 20) * l.tick_ms BETWEEN l.epoch_ms AND l.end_ms - 1 AND node >> l.node_bits = 0
    THEN ((taken >> 20) - l.epoch_ms / l.tick_ms << l.time_shift) | (node << l.node_shift) | ((taken & 1048575) >> (20 - l.sequence_bits) << l.sequence_shift) END;

-- Removes what kept a call from getting an ID, or fails. It waits without the lock.
CREATE OR REPLACE FUNCTION @schema@.sequencer_make_room(l @schema@.sequencer_fields) RETURNS void
VOLATILE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    used bigint := @schema@.sequencer_read(@schema@.sequencer_state(l.tick_ms));
    now_ms bigint := @schema@.sequencer_now_us() / 1000;
    ahead_ms bigint := (used + 1 + (1048575 >> l.sequence_bits) >> 20) * l.tick_ms - now_ms;
BEGIN
    IF @schema@.sequencer_state(l.tick_ms) IS NULL OR NOT l IS NOT NULL THEN
        RAISE 'these are not a layout''s fields' USING ERRCODE = 'invalid_parameter_value';
    ELSIF @schema@.sequencer_node_id() >> l.node_bits <> 0 THEN
        RAISE 'node ID % does not fit the layout', @schema@.sequencer_node_id() USING ERRCODE = 'numeric_value_out_of_range',
            HINT = 'Use a layout with more node bits, or pass a lower node ID to sequencer_set_node().';
    ELSIF now_ms NOT BETWEEN l.epoch_ms AND least(l.end_ms, 8796093022000) - 1 THEN
        RAISE 'cannot generate a Snowflake ID at a time outside the layout' USING ERRCODE = 'datetime_field_overflow',
            HINT = 'Check the system clock, and the layout''s epoch, tick and time bits.';
    ELSIF ahead_ms > 5000 + l.tick_ms THEN
        RAISE 'could not generate a Snowflake ID because the system clock is behind' USING ERRCODE = 'object_not_in_prerequisite_state',
            DETAIL = format('The clock is %s ms behind the time up to which IDs may have been issued.', ahead_ms),
            HINT = format('Correct the clock, or retry in %s ms. If it is right, reset the mark as docs/sql-edition.md says.', ahead_ms - 5000);
    ELSIF ahead_ms > 0 THEN
        PERFORM pg_sleep(ahead_ms / 1000.0);
    ELSIF (used >> 20) * l.tick_ms / 1000 < now_ms / 1000 THEN
        LOCK @schema@.sequencer_lock IN SHARE UPDATE EXCLUSIVE MODE;
        PERFORM @schema@.sequencer_raise_mark(now_ms / 1000 + 1, false);
        RAISE SQLSTATE 'SQ001';
    END IF;
EXCEPTION WHEN SQLSTATE 'SQ001' THEN NULL;
END $$;

-- Polls at first, because a queue hands the lock to a sleeping process each time, and a busy server never clears it.
-- A long wait must join the queue, where PostgreSQL detects deadlocks and applies lock_timeout.
CREATE OR REPLACE FUNCTION @schema@.sequencer_wait_for_lock() RETURNS void
VOLATILE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
BEGIN
    FOR attempt IN 1..100 LOOP
        PERFORM pg_sleep(0.001);
        BEGIN
            LOCK @schema@.sequencer_lock IN SHARE UPDATE EXCLUSIVE MODE NOWAIT;
            RETURN;
        EXCEPTION WHEN lock_not_available THEN NULL;
        END;
    END LOOP;
    LOCK @schema@.sequencer_lock IN SHARE UPDATE EXCLUSIVE MODE;
END $$;

-- Any role can call this with any fields, and none of them can move a position past the present tick. It has
-- no operator and no unqualified name, so it is safe under the caller's search path, and need not pay for setting its own.
-- It sends the client nothing, since a client that stopped reading would keep it waiting with the lock.
CREATE OR REPLACE FUNCTION @schema@.sequencer_next(l @schema@.sequencer_fields) RETURNS bigint
VOLATILE STRICT SECURITY DEFINER SET client_min_messages = error LANGUAGE plpgsql AS $$
DECLARE
    state pg_catalog.regclass := @schema@.sequencer_state(l.tick_ms);
    used bigint; now bigint; taken bigint; node bigint; id bigint;
BEGIN
    LOOP
        -- This block always rolls back. That frees the lock at once, and does not undo setval.
        BEGIN
            BEGIN
                LOCK @schema@.sequencer_lock IN SHARE UPDATE EXCLUSIVE MODE NOWAIT;
            EXCEPTION WHEN lock_not_available THEN PERFORM @schema@.sequencer_wait_for_lock();
            END;
            node := @schema@.sequencer_node_id();
            used := @schema@.sequencer_read(state);
            now := @schema@.sequencer_position(l.tick_ms);
            taken := @schema@.sequencer_take(state, used, now, l.tick_ms, l.sequence_bits);
            RAISE SQLSTATE 'SQ001';
        EXCEPTION WHEN SQLSTATE 'SQ001' THEN NULL;
        END;
        id := @schema@.sequencer_compose(taken, node, l);
        IF id IS NOT NULL THEN
            RETURN id;
        END IF;
        PERFORM @schema@.sequencer_make_room(l);
    END LOOP;
END $$;

-- This runs as its owner, so that a default works for a role that has no USAGE on the schema.
CREATE OR REPLACE FUNCTION @schema@.sequencer_parse_allowed(layout @schema@.snowflake_layout) RETURNS @schema@.sequencer_fields
IMMUTABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    l @schema@.sequencer_fields := @schema@.sequencer_parse(layout);
BEGIN
    IF NOT @schema@.sequencer_allows_layouts() AND (l.epoch_ms, l.tick_ms, l.time_shift) <> (1704067200000, 1, 22) THEN
        RAISE 'cannot generate a Snowflake ID in layout "%" yet', layout USING ERRCODE = 'feature_not_supported',
            DETAIL = 'A decoder or a bound that left the layout out would get the IDs'' times wrong.',
            HINT = 'Have the role that installed sequencer call sequencer_allow_layouts(). Every decoder and bound must then name its layout.';
    END IF;
    RETURN l;
END $$;

CREATE OR REPLACE FUNCTION @schema@.snowflake_generate(layout @schema@.snowflake_layout DEFAULT 'default') RETURNS bigint VOLATILE
RETURN @schema@.sequencer_next(@schema@.sequencer_parse_allowed(layout));

CREATE OR REPLACE FUNCTION @schema@.snowflake_generate_ordered(layout @schema@.snowflake_layout DEFAULT 'default') RETURNS bigint VOLATILE
RETURN @schema@.snowflake_generate(layout);

CREATE OR REPLACE FUNCTION @schema@.snowflake_nextval(layout @schema@.snowflake_layout DEFAULT 'default') RETURNS bigint VOLATILE
RETURN @schema@.snowflake_generate(layout);

---- Administration. These run with the caller's rights, so they are for the role that ran this file.

CREATE OR REPLACE FUNCTION @schema@.sequencer_set_node(node integer) RETURNS void
VOLATILE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
BEGIN
    IF node IS NULL OR node < 0 THEN
        RAISE 'a node ID must be a number from 0 up' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    LOCK @schema@.sequencer_lock IN SHARE UPDATE EXCLUSIVE MODE;
    -- Under a lower number, an ID of the same tick would be lower.
    PERFORM @schema@.sequencer_raise_mark(@schema@.sequencer_now_us() / 1000000 + 1, true) WHERE node < @schema@.sequencer_node_id();
    PERFORM setval('@schema@.sequencer_claim', (node::bigint << 32) | 1), @schema@.sequencer_raise_mark(0::bigint, false);
    RAISE SQLSTATE 'SQ001';
EXCEPTION WHEN SQLSTATE 'SQ001' THEN NULL;
END $$;

CREATE OR REPLACE FUNCTION @schema@.sequencer_advance(at timestamptz) RETURNS void
VOLATILE STRICT SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    bound_s bigint := greatest(@schema@.sequencer_ms(at) / 1000 + 1, 0);
BEGIN
    LOCK @schema@.sequencer_lock IN SHARE UPDATE EXCLUSIVE MODE;
    IF NOT isfinite(at) OR bound_s >> 34 <> 0 THEN
        RAISE 'time is out of range for the mark' USING ERRCODE = 'datetime_field_overflow';
    ELSIF at > clock_timestamp() + interval '2 s' THEN
        RAISE WARNING 'this database cannot generate Snowflake IDs until %', at
            USING HINT = 'If that time came from an ID in another layout, reset the mark as docs/sql-edition.md says.';
    END IF;
    PERFORM @schema@.sequencer_raise_mark(bound_s, true);
    RAISE SQLSTATE 'SQ001';
EXCEPTION WHEN SQLSTATE 'SQ001' THEN NULL;
END $$;

CREATE OR REPLACE FUNCTION @schema@.sequencer_allow_layouts() RETURNS void
VOLATILE SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on LANGUAGE plpgsql AS $$
DECLARE
    short_forms oid[] := ARRAY(SELECT objid FROM pg_depend WHERE classid = 'pg_proc'::regclass
        AND refclassid = classid AND refobjid = '@schema@.sequencer_omitted_layout(text)'::regprocedure);
    users text;
    f regprocedure;
BEGIN
    -- A function's text leaves no dependency, so we search it, less its comments, for a call with one argument.
    SELECT string_agg(DISTINCT pg_describe_object(classid, objid, objsubid), E'\n') INTO users FROM (
        SELECT classid, objid, objsubid FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = ANY (short_forms)
        UNION ALL
        SELECT tableoid, oid, 0 FROM pg_proc WHERE regexp_replace(regexp_replace(prosrc, '--[^\n]*', '', 'g'), '\(''[^'']*''', '(', 'g') ~*
            '\msnowflake_(timestamp|node|slot|sequence|worker|decode|min|max)"?\s*\(([^(),]|\(([^()]|\(([^()]|\([^()]*\))*\))*\))*\)'
    ) AS found;
    IF users IS NOT NULL THEN
        RAISE 'cannot allow other layouts while stored objects leave the layout out' USING ERRCODE = 'object_in_use',
            DETAIL = users, HINT = 'Create them again with ''default'' as the layout of each decoder and bound.';
    END IF;
    CREATE OR REPLACE FUNCTION @schema@.sequencer_allows_layouts() RETURNS boolean IMMUTABLE PARALLEL SAFE RETURN true;
    -- This changes nothing, but makes open sessions plan their calls again.
    FOREACH f IN ARRAY short_forms LOOP
        EXECUTE format('ALTER FUNCTION %s IMMUTABLE', f);
    END LOOP;
END $$;

---- ULIDs and version 7 UUIDs. Both are stored as uuid, and start with 12 hexadecimal digits of Unix milliseconds.

-- The present time, and three more digits for the fraction of the millisecond.
CREATE OR REPLACE FUNCTION @schema@.sequencer_clock_digits() RETURNS text VOLATILE PARALLEL SAFE
RETURN lpad(to_hex(@schema@.sequencer_now_us() * 512 / 125), 15, '0');

CREATE OR REPLACE FUNCTION @schema@.sequencer_time_digits(at timestamptz) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
BEGIN
    IF @schema@.sequencer_ms(at) >> 48 <> 0 THEN
        RAISE 'time is out of range for a ULID or UUID' USING ERRCODE = 'datetime_field_overflow', DETAIL = 'It must be from 1970 to 10889.';
    END IF;
    RETURN lpad(to_hex(@schema@.sequencer_ms(at)), 12, '0');
END $$;

-- The first or last ULID of a millisecond, or the nearer end of the range.
CREATE OR REPLACE FUNCTION @schema@.sequencer_bound_digits(ms bigint, filler text) RETURNS text IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN ms < 0 THEN repeat('0', 32) WHEN ms >> 48 <> 0 THEN repeat('f', 32) ELSE rpad(lpad(to_hex(ms), 12, '0'), 32, filler) END;

-- Sets the bits of the version and the variant.
CREATE OR REPLACE FUNCTION @schema@.sequencer_as_version_7(digits text) RETURNS uuid IMMUTABLE PARALLEL SAFE
RETURN overlay(overlay(digits PLACING '7' FROM 13) PLACING translate(substr(digits, 17, 1), '01234567cdef', '89ab89ab89ab') FROM 17)::uuid;

-- Each of these digits is random. A UUID has a fixed digit in two places between them.
CREATE OR REPLACE FUNCTION @schema@.sequencer_random_digits() RETURNS text VOLATILE PARALLEL SAFE
RETURN left(gen_random_uuid()::text, 8) || right(gen_random_uuid()::text, 12);

CREATE OR REPLACE FUNCTION @schema@.ulid_generate() RETURNS uuid VOLATILE PARALLEL SAFE
RETURN left(@schema@.sequencer_clock_digits() || @schema@.sequencer_random_digits(), 32)::uuid;

CREATE OR REPLACE FUNCTION @schema@.ulid_generate_at(at timestamptz) RETURNS uuid VOLATILE PARALLEL SAFE
RETURN (@schema@.sequencer_time_digits(at) || @schema@.sequencer_random_digits())::uuid;

CREATE OR REPLACE FUNCTION @schema@.ulid_timestamp(id uuid) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_time(('x' || encode(uuid_send(id), 'hex'))::bit(48)::bigint);

CREATE OR REPLACE FUNCTION @schema@.ulid_min(at timestamptz) RETURNS uuid IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_bound_digits(@schema@.sequencer_ms(at), '0')::uuid;

CREATE OR REPLACE FUNCTION @schema@.ulid_max(at timestamptz) RETURNS uuid IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_bound_digits(@schema@.sequencer_ms(at), 'f')::uuid;

-- A random UUID's second half already has the variant.
CREATE OR REPLACE FUNCTION @schema@.uuidv7_generate() RETURNS uuid VOLATILE PARALLEL SAFE
RETURN (overlay(@schema@.sequencer_clock_digits() PLACING '7' FROM 13 FOR 0) || right(gen_random_uuid()::text, 17))::uuid;

CREATE OR REPLACE FUNCTION @schema@.uuidv7_generate_at(at timestamptz) RETURNS uuid VOLATILE PARALLEL SAFE
RETURN @schema@.sequencer_as_version_7(@schema@.sequencer_time_digits(at) || @schema@.sequencer_random_digits());

CREATE OR REPLACE FUNCTION @schema@.uuidv7_timestamp(id uuid) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN get_byte(uuid_send(id), 6) >> 4 = 7 AND get_byte(uuid_send(id), 8) >> 6 = 2 THEN @schema@.ulid_timestamp(id) END;

CREATE OR REPLACE FUNCTION @schema@.uuidv7_min(at timestamptz) RETURNS uuid IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_as_version_7(@schema@.sequencer_bound_digits(@schema@.sequencer_ms(at), '0'));

CREATE OR REPLACE FUNCTION @schema@.uuidv7_max(at timestamptz) RETURNS uuid IMMUTABLE PARALLEL SAFE
RETURN @schema@.sequencer_as_version_7(@schema@.sequencer_bound_digits(@schema@.sequencer_ms(at), 'f'));

---- IDs as short text. A negative ID is read as unsigned.

CREATE OR REPLACE FUNCTION @schema@.sequencer_digits(alphabet text) RETURNS text
IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
BEGIN
    CASE lower(btrim(alphabet, E' \t\n\r') COLLATE "C")
        WHEN 'base62' THEN RETURN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
        WHEN 'crockford' THEN RETURN '0123456789ABCDEFGHJKMNPQRSTVWXYZ';
        WHEN 'base64url' THEN RETURN 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
        ELSE RAISE 'unknown alphabet "%"', left(alphabet, 64) USING ERRCODE = 'invalid_parameter_value',
            HINT = 'The alphabets are base62, crockford and base64url.';
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION @schema@.id_encode(id bigint, alphabet text DEFAULT 'base62') RETURNS text
IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    digits text := @schema@.sequencer_digits(alphabet);
    base integer := length(digits);
    rest numeric := id + (id < 0)::integer * 18446744073709551616;
    encoded text := '';
BEGIN
    WHILE rest > 0 OR length(encoded) < (CASE base WHEN 62 THEN 11 WHEN 32 THEN 13 ELSE 1 END) LOOP
        encoded := substr(digits, (rest % base)::integer + 1, 1) || encoded;
        rest := div(rest, base);
    END LOOP;
    RETURN encoded;
END $$;

CREATE OR REPLACE FUNCTION @schema@.id_decode(encoded text, alphabet text DEFAULT 'base62') RETURNS bigint
IMMUTABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp LANGUAGE plpgsql AS $$
DECLARE
    digits text COLLATE "C" := @schema@.sequencer_digits(alphabet);
    base integer := length(digits);
    given text COLLATE "C" := btrim(encoded, E' \t\n\r');
    id numeric := 0;
BEGIN
    IF octet_length(encoded) > 1024 THEN
        RAISE 'input for an encoded ID is too long' USING ERRCODE = 'program_limit_exceeded';
    ELSIF base = 32 THEN
        given := translate(upper(given), 'ILO-', '110');
    END IF;
    FOR place IN 1..length(given) LOOP
        id := id * base + nullif(strpos(digits, substr(given, place, 1)), 0) - 1;
    END LOOP;
    IF (id < 18446744073709551616 AND length(given) BETWEEN 1 AND (CASE base WHEN 32 THEN 13 ELSE 11 END)) IS NOT TRUE THEN
        RAISE 'invalid input syntax for an encoded ID: "%"', encoded USING ERRCODE = 'invalid_text_representation';
    END IF;
    RETURN id - (id > 9223372036854775807)::integer * 18446744073709551616;
END $$;

$script$;
    -- The installation itself.
    old_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    target CONSTANT pg_catalog.text := pg_catalog.current_schema();
    names CONSTANT pg_catalog.text[] := ARRAY(SELECT (pg_catalog.regexp_matches(script, '@schema@[.]([a-z0-9_]+)'::pg_catalog.text, 'g'::pg_catalog.text))[1]);
    is_upgrade boolean;
    old_functions pg_catalog.oid[];
    found_object record;
BEGIN
    SET LOCAL search_path = pg_catalog, pg_temp;
    IF current_setting('server_version_num')::integer < 140000 OR current_setting('standard_conforming_strings') = 'off' THEN
        RAISE 'sequencer needs PostgreSQL 14 or later, with standard_conforming_strings on' USING ERRCODE = 'feature_not_supported';
    ELSIF EXISTS (SELECT FROM pg_extension WHERE extname = 'sequencer') THEN
        RAISE 'cannot install the SQL edition in a database that has the extension' USING ERRCODE = 'duplicate_object',
            HINT = 'The extension has the same functions. Use those.';
    ELSIF target IS NULL OR target ~ '^pg_|["''$\\%@[:cntrl:]]' THEN
        RAISE 'cannot install sequencer in the current schema' USING ERRCODE = 'invalid_schema_name',
            HINT = 'Start search_path with an ordinary schema whose name has none of " '' $ \ % @.';
    END IF;
    -- Two generators in one database could issue the same ID.
    FOR found_object IN SELECT nspname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
                        WHERE relname = 'sequencer_last_mark' AND nspname <> target AND nspname !~ '^pg_' LOOP
        RAISE 'sequencer is already installed in schema %', quote_ident(found_object.nspname) USING ERRCODE = 'duplicate_object',
            HINT = 'To upgrade it, start search_path with that schema.';
    END LOOP;

    -- Never replace, or come to call, what someone else has made.
    is_upgrade := to_regclass(format('%I.sequencer_last_mark', target)) IS NOT NULL;
    FOR found_object IN
        SELECT pg_describe_object(class, oid, 0) AS description, owner::regrole
        FROM (SELECT tableoid, oid, proname, pronamespace, proowner FROM pg_proc
              UNION ALL SELECT tableoid, oid, relname, relnamespace, relowner FROM pg_class
              UNION ALL SELECT tableoid, oid, typname, typnamespace, typowner FROM pg_type) AS objects (class, oid, name, schema, owner)
        WHERE schema = quote_ident(target)::regnamespace AND (NOT is_upgrade OR pg_get_userbyid(owner) <> current_user)
          AND name = ANY (names)
    LOOP
        RAISE 'cannot install sequencer over % of role %', found_object.description, found_object.owner USING ERRCODE = 'duplicate_object',
            HINT = 'To upgrade, run this file as the role that installed it. Otherwise rename that object, or use another schema.';
    END LOOP;

    old_functions := ARRAY(SELECT oid FROM pg_proc WHERE proname = ANY (names));
    EXECUTE replace(script, '@schema@', quote_ident(target));

    -- Default privileges may have let other roles change the state, or kept them from the functions.
    FOR found_object IN
        SELECT format('REVOKE %s ON %s FROM %s CASCADE', privilege_type, oid::regclass, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')) AS statement
        FROM pg_class, aclexplode(relacl)
        WHERE relnamespace = quote_ident(target)::regnamespace AND relname = ANY (names) AND grantee <> relowner AND privilege_type <> 'SELECT'
        UNION
        SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', oid::regprocedure) FROM pg_proc
        WHERE pronamespace = quote_ident(target)::regnamespace AND proname = ANY (names) AND oid <> ALL (old_functions)
    LOOP
        EXECUTE found_object.statement;
    END LOOP;
    PERFORM set_config('search_path', old_path, true);
END $install$;
