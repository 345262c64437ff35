-- Encoding, masking and sharding IDs. The other formats' functions follow under their own headings.

CREATE FUNCTION @extschema@.id_encode(id bigint, alphabet text DEFAULT 'base62') RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_encode_wrapper';
COMMENT ON FUNCTION @extschema@.id_encode(bigint, text) IS 'an ID as text of a fixed width';

CREATE FUNCTION @extschema@.id_decode(encoded text, alphabet text DEFAULT 'base62') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_decode_wrapper';
COMMENT ON FUNCTION @extschema@.id_decode(text, text) IS 'undoes id_encode';

CREATE FUNCTION @extschema@.id_mask(id bigint, key bytea, context text DEFAULT '') RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_mask_wrapper';
COMMENT ON FUNCTION @extschema@.id_mask(bigint, bytea, text) IS 'a token that hides an ID';

CREATE FUNCTION @extschema@.id_unmask(token text, keys bytea[], context text DEFAULT '')
    RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_unmask_wrapper';
COMMENT ON FUNCTION @extschema@.id_unmask(text, bytea[], text) IS 'the ID in a token, or NULL';

CREATE FUNCTION @extschema@.uuid_mask(id uuid, key bytea, context text DEFAULT '') RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuid_mask_wrapper';
COMMENT ON FUNCTION @extschema@.uuid_mask(uuid, bytea, text) IS
    'a token that hides a UUID or ULID';

CREATE FUNCTION @extschema@.uuid_unmask(token text, keys bytea[], context text DEFAULT '') RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'uuid_unmask_wrapper';
COMMENT ON FUNCTION @extschema@.uuid_unmask(text, bytea[], text) IS
    'the UUID in a token, or NULL';

CREATE FUNCTION @extschema@.id_shard(id bigint, shards bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_shard_wrapper';
COMMENT ON FUNCTION @extschema@.id_shard(bigint, bigint) IS
    'an even, consistent shard number for an ID';

CREATE FUNCTION @extschema@.uuid_shard(id uuid, shards bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'uuid_shard_wrapper';
COMMENT ON FUNCTION @extschema@.uuid_shard(uuid, bigint) IS
    'an even, consistent shard number for a UUID or ULID';

CREATE FUNCTION @extschema@.id_bit_reverse(id bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'id_bit_reverse_wrapper';
COMMENT ON FUNCTION @extschema@.id_bit_reverse(bigint) IS 'an ID with its low 63 bits reversed';

-- TypeIDs, KSUIDs and NanoIDs.

CREATE FUNCTION @extschema@.id_typeid(prefix text) RETURNS text
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid(text) IS
    'a new TypeID, rising within the backend';

CREATE FUNCTION @extschema@.id_typeid_encode(prefix text, id uuid) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_encode_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_encode(text, uuid) IS
    'a UUID as a TypeID';

CREATE FUNCTION @extschema@.id_typeid_decode(id text, prefix text DEFAULT NULL) RETURNS uuid
    IMMUTABLE PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_decode_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_decode(text, text) IS
    'the UUID in a TypeID';

CREATE FUNCTION @extschema@.id_typeid_prefix(id text) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_prefix_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_prefix(text) IS
    'the prefix of a TypeID';

CREATE FUNCTION @extschema@.id_typeid_is_valid(id text, prefix text DEFAULT NULL) RETURNS boolean
    IMMUTABLE PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_typeid_is_valid_wrapper';
COMMENT ON FUNCTION @extschema@.id_typeid_is_valid(text, text) IS
    'whether text is a TypeID, with that prefix if one is given';

CREATE FUNCTION @extschema@.sequencer_typeid_key(id text, prefix text) RETURNS uuid
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_typeid_key_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_typeid_key(text, text) IS
    'planner support: the UUID in a TypeID with that prefix, or NULL';

CREATE FUNCTION @extschema@.id_ksuid() RETURNS text
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_ksuid_wrapper';
COMMENT ON FUNCTION @extschema@.id_ksuid() IS
    'a new KSUID';

CREATE FUNCTION @extschema@.id_nanoid(
    size integer DEFAULT 21,
    alphabet text DEFAULT 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_'
) RETURNS text
    VOLATILE STRICT PARALLEL SAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_nanoid_wrapper';
COMMENT ON FUNCTION @extschema@.id_nanoid(integer, text) IS
    'a new NanoID';

-- Reading IDs that are held as text.

CREATE FUNCTION @extschema@.id_timestamp(id text, format text) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_timestamp_wrapper';
COMMENT ON FUNCTION @extschema@.id_timestamp(text, text) IS
    'the time in an ID of that format';

CREATE FUNCTION @extschema@.id_inspect(
    id text,
    OUT format text,
    OUT created_at timestamptz,
    OUT parts jsonb,
    OUT plausible boolean
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL SAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_inspect_wrapper';
COMMENT ON FUNCTION @extschema@.id_inspect(text) IS
    'every reading of a pasted ID, likeliest first';

CREATE FUNCTION @extschema@.id_inspect(
    id bigint,
    OUT format text,
    OUT created_at timestamptz,
    OUT parts jsonb,
    OUT plausible boolean
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL SAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_inspect_bigint_wrapper';
COMMENT ON FUNCTION @extschema@.id_inspect(bigint) IS 'every reading of a number, likeliest first';

CREATE FUNCTION @extschema@.id_inspect(
    id uuid,
    OUT format text,
    OUT created_at timestamptz,
    OUT parts jsonb,
    OUT plausible boolean
) RETURNS SETOF record
    VOLATILE STRICT PARALLEL SAFE ROWS 5
    LANGUAGE c AS 'MODULE_PATHNAME', 'id_inspect_uuid_wrapper';
COMMENT ON FUNCTION @extschema@.id_inspect(uuid) IS 'every reading of a UUID, likeliest first';
