-- Indexing, sorting and hashing ulid.
--
-- The families also hold uuid's own operators. A uuid parameter or foreign key can then use a ulid
-- index, and so can a comparison made with this schema off the search path.
--
-- BRIN looks up its operators by the stored type. By default that is the column's type, and a
-- domain has no operators in the family, so the BRIN classes declare STORAGE uuid.

CREATE OPERATOR CLASS @extschema@.ulid_ops
    DEFAULT FOR TYPE @extschema@.ulid USING btree AS
    OPERATOR 1 @extschema@.<,
    OPERATOR 2 @extschema@.<=,
    OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=,
    OPERATOR 5 @extschema@.>,
    FUNCTION 1 @extschema@.ulid_cmp(@extschema@.ulid, @extschema@.ulid),
    FUNCTION 2 pg_catalog.uuid_sortsupport(internal),
    FUNCTION 4 pg_catalog.btequalimage(oid);

ALTER OPERATOR FAMILY @extschema@.ulid_ops USING btree ADD
    OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
    OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
    OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
    OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
    FUNCTION 1 @extschema@.ulid_uuid_cmp(@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
    OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
    OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
    OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
    FUNCTION 1 @extschema@.uuid_ulid_cmp(uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 pg_catalog.uuid_cmp(uuid, uuid),
    FUNCTION 2 (uuid, uuid) pg_catalog.uuid_sortsupport(internal);

CREATE FUNCTION @extschema@.ulid_hash(@extschema@.ulid) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_hash';
COMMENT ON FUNCTION @extschema@.ulid_hash(@extschema@.ulid) IS 'hash';

CREATE FUNCTION @extschema@.ulid_hash_extended(@extschema@.ulid, bigint) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'uuid_hash_extended';
COMMENT ON FUNCTION @extschema@.ulid_hash_extended(@extschema@.ulid, bigint) IS 'hash';

CREATE OPERATOR CLASS @extschema@.ulid_ops
    DEFAULT FOR TYPE @extschema@.ulid USING hash AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 @extschema@.ulid_hash(@extschema@.ulid),
    FUNCTION 2 @extschema@.ulid_hash_extended(@extschema@.ulid, bigint);

ALTER OPERATOR FAMILY @extschema@.ulid_ops USING hash ADD
    OPERATOR 1 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.= (uuid, uuid),
    FUNCTION 1 pg_catalog.uuid_hash(uuid),
    FUNCTION 2 pg_catalog.uuid_hash_extended(uuid, bigint);

CREATE OPERATOR CLASS @extschema@.ulid_minmax_ops
    DEFAULT FOR TYPE @extschema@.ulid USING brin AS
    OPERATOR 1 @extschema@.<,
    OPERATOR 2 @extschema@.<=,
    OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=,
    OPERATOR 5 @extschema@.>,
    FUNCTION 1 pg_catalog.brin_minmax_opcinfo(internal),
    FUNCTION 2 pg_catalog.brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 pg_catalog.brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 pg_catalog.brin_minmax_union(internal, internal, internal),
    STORAGE uuid;

ALTER OPERATOR FAMILY @extschema@.ulid_minmax_ops USING brin ADD
    OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
    OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
    OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
    OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
    OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
    OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
    OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_minmax_opcinfo(internal),
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_minmax_add_value(internal, internal, internal, internal),
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_minmax_consistent(internal, internal, internal),
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_minmax_union(internal, internal, internal);

CREATE OPERATOR CLASS @extschema@.ulid_minmax_multi_ops
    FOR TYPE @extschema@.ulid USING brin AS
    OPERATOR 1 @extschema@.<,
    OPERATOR 2 @extschema@.<=,
    OPERATOR 3 @extschema@.=,
    OPERATOR 4 @extschema@.>=,
    OPERATOR 5 @extschema@.>,
    FUNCTION 1 pg_catalog.brin_minmax_multi_opcinfo(internal),
    FUNCTION 2 pg_catalog.brin_minmax_multi_add_value(internal, internal, internal, internal),
    FUNCTION 3 pg_catalog.brin_minmax_multi_consistent(internal, internal, internal, integer),
    FUNCTION 4 pg_catalog.brin_minmax_multi_union(internal, internal, internal),
    FUNCTION 5 pg_catalog.brin_minmax_multi_options(internal),
    FUNCTION 11 pg_catalog.brin_minmax_multi_distance_uuid(internal, internal),
    STORAGE uuid;

ALTER OPERATOR FAMILY @extschema@.ulid_minmax_multi_ops USING brin ADD
    OPERATOR 1 @extschema@.< (@extschema@.ulid, uuid),
    OPERATOR 2 @extschema@.<= (@extschema@.ulid, uuid),
    OPERATOR 3 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 4 @extschema@.>= (@extschema@.ulid, uuid),
    OPERATOR 5 @extschema@.> (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.< (uuid, @extschema@.ulid),
    OPERATOR 2 @extschema@.<= (uuid, @extschema@.ulid),
    OPERATOR 3 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 4 @extschema@.>= (uuid, @extschema@.ulid),
    OPERATOR 5 @extschema@.> (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.< (uuid, uuid),
    OPERATOR 2 pg_catalog.<= (uuid, uuid),
    OPERATOR 3 pg_catalog.= (uuid, uuid),
    OPERATOR 4 pg_catalog.>= (uuid, uuid),
    OPERATOR 5 pg_catalog.> (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_minmax_multi_opcinfo(internal),
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_minmax_multi_add_value(internal, internal, internal, internal),
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_minmax_multi_consistent(internal, internal, internal, integer),
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_minmax_multi_union(internal, internal, internal),
    FUNCTION 5 (uuid, uuid) pg_catalog.brin_minmax_multi_options(internal),
    FUNCTION 11 (uuid, uuid) pg_catalog.brin_minmax_multi_distance_uuid(internal, internal);

CREATE OPERATOR CLASS @extschema@.ulid_bloom_ops
    FOR TYPE @extschema@.ulid USING brin AS
    OPERATOR 1 @extschema@.=,
    FUNCTION 1 pg_catalog.brin_bloom_opcinfo(internal),
    FUNCTION 2 pg_catalog.brin_bloom_add_value(internal, internal, internal, internal),
    FUNCTION 3 pg_catalog.brin_bloom_consistent(internal, internal, internal, integer),
    FUNCTION 4 pg_catalog.brin_bloom_union(internal, internal, internal),
    FUNCTION 5 pg_catalog.brin_bloom_options(internal),
    FUNCTION 11 @extschema@.ulid_hash(@extschema@.ulid),
    STORAGE uuid;

ALTER OPERATOR FAMILY @extschema@.ulid_bloom_ops USING brin ADD
    OPERATOR 1 @extschema@.= (@extschema@.ulid, uuid),
    OPERATOR 1 @extschema@.= (uuid, @extschema@.ulid),
    OPERATOR 1 pg_catalog.= (uuid, uuid),
    FUNCTION 1 (uuid, uuid) pg_catalog.brin_bloom_opcinfo(internal),
    FUNCTION 2 (uuid, uuid) pg_catalog.brin_bloom_add_value(internal, internal, internal, internal),
    FUNCTION 3 (uuid, uuid) pg_catalog.brin_bloom_consistent(internal, internal, internal, integer),
    FUNCTION 4 (uuid, uuid) pg_catalog.brin_bloom_union(internal, internal, internal),
    FUNCTION 5 (uuid, uuid) pg_catalog.brin_bloom_options(internal),
    FUNCTION 11 (uuid, uuid) pg_catalog.uuid_hash(uuid);
