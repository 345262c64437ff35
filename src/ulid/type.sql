-- The type ulid: the same 16 bytes as a uuid, with a different text form.

CREATE TYPE @extschema@.ulid;

CREATE FUNCTION @extschema@.ulid_in(cstring) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_in_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_in(cstring) IS 'I/O';

CREATE FUNCTION @extschema@.ulid_out(@extschema@.ulid) RETURNS cstring
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_out_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_out(@extschema@.ulid) IS 'I/O';

CREATE FUNCTION @extschema@.ulid_recv(internal) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_recv';
COMMENT ON FUNCTION @extschema@.ulid_recv(internal) IS 'I/O';

CREATE FUNCTION @extschema@.ulid_send(@extschema@.ulid) RETURNS bytea
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_send';
COMMENT ON FUNCTION @extschema@.ulid_send(@extschema@.ulid) IS 'I/O';

CREATE TYPE @extschema@.ulid (
    INPUT = @extschema@.ulid_in,
    OUTPUT = @extschema@.ulid_out,
    RECEIVE = @extschema@.ulid_recv,
    SEND = @extschema@.ulid_send,
    LIKE = pg_catalog.uuid
);
COMMENT ON TYPE @extschema@.ulid IS 'a 128-bit ID that sorts by time';

CREATE FUNCTION @extschema@.ulid_from_bytea(bytea) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_from_bytea_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_from_bytea(bytea) IS 'converts 16 bytes to ulid';

-- Only ulid to uuid is implicit, since a second implicit cast would make operators ambiguous. It
-- lets two ulids be compared, as uuids, when this schema is off the search path.
CREATE CAST (@extschema@.ulid AS uuid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (uuid AS @extschema@.ulid) WITHOUT FUNCTION AS ASSIGNMENT;
CREATE CAST (@extschema@.ulid AS bytea) WITH FUNCTION @extschema@.ulid_send(@extschema@.ulid);
CREATE CAST (bytea AS @extschema@.ulid) WITH FUNCTION @extschema@.ulid_from_bytea(bytea);
CREATE CAST (pg_catalog.text AS @extschema@.ulid) WITH INOUT AS ASSIGNMENT;
CREATE CAST (pg_catalog.varchar AS @extschema@.ulid) WITH INOUT AS ASSIGNMENT;
