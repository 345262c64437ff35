-- A GiST operator class for ulid, which uses btree_gist's C functions for uuid. That extension need
-- not have been created, but if its files are not on the server, the class is left out.
--
-- btree_gist's own uuid class would accept a ulid column, but an exclusion constraint needs a class
-- that has ulid's operators.

DO $gist$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_catalog.pg_available_extensions WHERE name = 'btree_gist') THEN
        RETURN;
    END IF;

    CREATE TYPE @extschema@.ulid_gist_key;
    CREATE FUNCTION @extschema@.ulid_gist_key_in(cstring) RETURNS @extschema@.ulid_gist_key
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbtreekey_in';
    COMMENT ON FUNCTION @extschema@.ulid_gist_key_in IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_key_out(@extschema@.ulid_gist_key) RETURNS cstring
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbtreekey_out';
    COMMENT ON FUNCTION @extschema@.ulid_gist_key_out IS 'GiST support';
    CREATE TYPE @extschema@.ulid_gist_key (
        INTERNALLENGTH = 32, INPUT = @extschema@.ulid_gist_key_in, OUTPUT = @extschema@.ulid_gist_key_out
    );
    COMMENT ON TYPE @extschema@.ulid_gist_key IS 'the lowest and highest ulid under a GiST entry';

    CREATE FUNCTION @extschema@.ulid_gist_consistent(internal, @extschema@.ulid, smallint, oid, internal) RETURNS boolean
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_consistent';
    COMMENT ON FUNCTION @extschema@.ulid_gist_consistent IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_union(internal, internal) RETURNS @extschema@.ulid_gist_key
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_union';
    COMMENT ON FUNCTION @extschema@.ulid_gist_union IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_compress(internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_compress';
    COMMENT ON FUNCTION @extschema@.ulid_gist_compress IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_penalty(internal, internal, internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_penalty';
    COMMENT ON FUNCTION @extschema@.ulid_gist_penalty IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_picksplit(internal, internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_picksplit';
    COMMENT ON FUNCTION @extschema@.ulid_gist_picksplit IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_same(@extschema@.ulid_gist_key, @extschema@.ulid_gist_key, internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_same';
    COMMENT ON FUNCTION @extschema@.ulid_gist_same IS 'GiST support';
    CREATE FUNCTION @extschema@.ulid_gist_fetch(internal) RETURNS internal
        IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_fetch';
    COMMENT ON FUNCTION @extschema@.ulid_gist_fetch IS 'GiST support';

    CREATE OPERATOR CLASS @extschema@.ulid_ops
        DEFAULT FOR TYPE @extschema@.ulid USING gist AS
        OPERATOR 1 @extschema@.<,
        OPERATOR 2 @extschema@.<=,
        OPERATOR 3 @extschema@.=,
        OPERATOR 4 @extschema@.>=,
        OPERATOR 5 @extschema@.>,
        OPERATOR 6 @extschema@.<>,
        FUNCTION 1 @extschema@.ulid_gist_consistent,
        FUNCTION 2 @extschema@.ulid_gist_union,
        FUNCTION 3 @extschema@.ulid_gist_compress,
        FUNCTION 5 @extschema@.ulid_gist_penalty,
        FUNCTION 6 @extschema@.ulid_gist_picksplit,
        FUNCTION 7 @extschema@.ulid_gist_same,
        FUNCTION 9 @extschema@.ulid_gist_fetch,
        STORAGE @extschema@.ulid_gist_key;

    ALTER OPERATOR FAMILY @extschema@.ulid_ops USING gist ADD
        OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
        OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
        OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
        OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
        OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
        OPERATOR 6 @extschema@.<> (@extschema@.ulid, uuid),
        OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
        OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
        OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
        OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
        OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
        OPERATOR 6 @extschema@.<> (uuid, @extschema@.ulid),
        OPERATOR 1 pg_catalog.< (uuid, uuid),
        OPERATOR 2 pg_catalog.<= (uuid, uuid),
        OPERATOR 3 pg_catalog.= (uuid, uuid),
        OPERATOR 4 pg_catalog.>= (uuid, uuid),
        OPERATOR 5 pg_catalog.> (uuid, uuid),
        OPERATOR 6 pg_catalog.<> (uuid, uuid);

    IF pg_catalog.current_setting('server_version_num')::integer >= 180000 THEN
        CREATE FUNCTION @extschema@.ulid_gist_sortsupport(internal) RETURNS void
            IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gbt_uuid_sortsupport';
        COMMENT ON FUNCTION @extschema@.ulid_gist_sortsupport IS 'GiST support';
        CREATE FUNCTION @extschema@.ulid_gist_strategy(integer) RETURNS smallint
            IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS '$libdir/btree_gist', 'gist_translate_cmptype_btree';
        COMMENT ON FUNCTION @extschema@.ulid_gist_strategy IS 'GiST support';
        ALTER OPERATOR FAMILY @extschema@.ulid_ops USING gist ADD
            FUNCTION 11 (@extschema@.ulid, @extschema@.ulid) @extschema@.ulid_gist_sortsupport,
            FUNCTION 12 ("any", "any") @extschema@.ulid_gist_strategy;
    END IF;
END
$gist$;
