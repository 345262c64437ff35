-- Generating and decoding ULIDs and version 7 UUIDs.

CREATE FUNCTION @extschema@.ulid_generate() RETURNS @extschema@.ulid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_generate_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_generate() IS 'a new ULID, rising within the backend';

CREATE FUNCTION @extschema@.ulid_generate_ordered() RETURNS @extschema@.ulid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_generate_ordered_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_generate_ordered() IS 'a new ULID, rising across the server';

CREATE FUNCTION @extschema@.ulid_generate_at(at timestamptz) RETURNS @extschema@.ulid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_generate_at_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_generate_at(timestamptz) IS 'a random ULID of that time';

CREATE FUNCTION @extschema@.ulid_timestamp(id @extschema@.ulid) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(@extschema@.ulid) IS 'the time in a ULID';

CREATE FUNCTION @extschema@.ulid_timestamp(id uuid) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(uuid) IS 'the time in a ULID that is stored as a uuid';

CREATE FUNCTION @extschema@.ulid_timestamp(id text) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_timestamp_of_text_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_timestamp(text) IS 'the time in a ULID that is stored as text';

CREATE FUNCTION @extschema@.ulid_min(at timestamptz) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_min_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_min(timestamptz) IS 'the first ULID of a millisecond';

CREATE FUNCTION @extschema@.ulid_max(at timestamptz) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_max_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_max(timestamptz) IS 'the last ULID of a millisecond';

CREATE FUNCTION @extschema@.uuidv7_generate() RETURNS uuid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_generate_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_generate() IS
    'a new version 7 UUID, rising within the backend';

CREATE FUNCTION @extschema@.uuidv7_generate_at(at timestamptz) RETURNS uuid
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_generate_at_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_generate_at(timestamptz) IS
    'a random version 7 UUID of that time';

CREATE FUNCTION @extschema@.uuidv7_timestamp(id uuid) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_timestamp(uuid) IS 'the time in a version 7 UUID';

CREATE FUNCTION @extschema@.uuidv7_min(at timestamptz) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_min_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_min(timestamptz) IS
    'the first version 7 UUID of a millisecond';

CREATE FUNCTION @extschema@.uuidv7_max(at timestamptz) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'uuidv7_max_wrapper';
COMMENT ON FUNCTION @extschema@.uuidv7_max(timestamptz) IS
    'the last version 7 UUID of a millisecond';

CREATE FUNCTION @extschema@.sequencer_uuid_bound(
    at timestamptz,
    upper boolean,
    inclusive boolean,
    version_7 boolean
) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_uuid_bound_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_uuid_bound(timestamptz, boolean, boolean, boolean) IS
    'planner support: the last or first value on one side of a time, or NULL';
