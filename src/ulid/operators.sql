-- Comparing a ulid with a ulid or a uuid, using uuid's own C functions, and min and max for ulid.

CREATE FUNCTION @extschema@.ulid_uuid_support(internal) RETURNS internal
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_time_support_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_uuid_support(internal) IS
    'planner support: restates a comparison for the indexes and partitions of uuid';

CREATE FUNCTION @extschema@.ulid_cmp(@extschema@.ulid, @extschema@.ulid) RETURNS integer
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_cmp';
COMMENT ON FUNCTION @extschema@.ulid_cmp(@extschema@.ulid, @extschema@.ulid) IS
    'less-equal-greater';

CREATE FUNCTION @extschema@.ulid_eq(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_eq';
COMMENT ON FUNCTION @extschema@.ulid_eq(@extschema@.ulid, @extschema@.ulid) IS 'implements =';
CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_eq,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>),
    RESTRICT = pg_catalog.eqsel, JOIN = pg_catalog.eqjoinsel, HASHES, MERGES
);

CREATE FUNCTION @extschema@.ulid_ne(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_ne';
COMMENT ON FUNCTION @extschema@.ulid_ne(@extschema@.ulid, @extschema@.ulid) IS 'implements <>';
CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_ne,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=),
    RESTRICT = pg_catalog.neqsel, JOIN = pg_catalog.neqjoinsel
);

CREATE FUNCTION @extschema@.ulid_lt(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_lt';
COMMENT ON FUNCTION @extschema@.ulid_lt(@extschema@.ulid, @extschema@.ulid) IS 'implements <';
CREATE OPERATOR @extschema@.< (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_lt,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=),
    RESTRICT = pg_catalog.scalarltsel, JOIN = pg_catalog.scalarltjoinsel
);

CREATE FUNCTION @extschema@.ulid_le(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_le';
COMMENT ON FUNCTION @extschema@.ulid_le(@extschema@.ulid, @extschema@.ulid) IS 'implements <=';
CREATE OPERATOR @extschema@.<= (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_le,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>),
    RESTRICT = pg_catalog.scalarlesel, JOIN = pg_catalog.scalarlejoinsel
);

CREATE FUNCTION @extschema@.ulid_gt(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_gt';
COMMENT ON FUNCTION @extschema@.ulid_gt(@extschema@.ulid, @extschema@.ulid) IS 'implements >';
CREATE OPERATOR @extschema@.> (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_gt,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=),
    RESTRICT = pg_catalog.scalargtsel, JOIN = pg_catalog.scalargtjoinsel
);

CREATE FUNCTION @extschema@.ulid_ge(@extschema@.ulid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_ge';
COMMENT ON FUNCTION @extschema@.ulid_ge(@extschema@.ulid, @extschema@.ulid) IS 'implements >=';
CREATE OPERATOR @extschema@.>= (
    LEFTARG = @extschema@.ulid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.ulid_ge,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<),
    RESTRICT = pg_catalog.scalargesel, JOIN = pg_catalog.scalargejoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_cmp(@extschema@.ulid, uuid) RETURNS integer
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_cmp';
COMMENT ON FUNCTION @extschema@.ulid_uuid_cmp(@extschema@.ulid, uuid) IS 'less-equal-greater';

CREATE FUNCTION @extschema@.ulid_uuid_eq(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_eq';
COMMENT ON FUNCTION @extschema@.ulid_uuid_eq(@extschema@.ulid, uuid) IS 'implements =';
CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_eq,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>),
    RESTRICT = pg_catalog.eqsel, JOIN = pg_catalog.eqjoinsel, HASHES, MERGES
);

CREATE FUNCTION @extschema@.ulid_uuid_ne(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_ne';
COMMENT ON FUNCTION @extschema@.ulid_uuid_ne(@extschema@.ulid, uuid) IS 'implements <>';
CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_ne,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=),
    RESTRICT = pg_catalog.neqsel, JOIN = pg_catalog.neqjoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_lt(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_lt';
COMMENT ON FUNCTION @extschema@.ulid_uuid_lt(@extschema@.ulid, uuid) IS 'implements <';
CREATE OPERATOR @extschema@.< (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_lt,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=),
    RESTRICT = pg_catalog.scalarltsel, JOIN = pg_catalog.scalarltjoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_le(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_le';
COMMENT ON FUNCTION @extschema@.ulid_uuid_le(@extschema@.ulid, uuid) IS 'implements <=';
CREATE OPERATOR @extschema@.<= (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_le,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>),
    RESTRICT = pg_catalog.scalarlesel, JOIN = pg_catalog.scalarlejoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_gt(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_gt';
COMMENT ON FUNCTION @extschema@.ulid_uuid_gt(@extschema@.ulid, uuid) IS 'implements >';
CREATE OPERATOR @extschema@.> (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_gt,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=),
    RESTRICT = pg_catalog.scalargtsel, JOIN = pg_catalog.scalargtjoinsel
);

CREATE FUNCTION @extschema@.ulid_uuid_ge(@extschema@.ulid, uuid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_ge';
COMMENT ON FUNCTION @extschema@.ulid_uuid_ge(@extschema@.ulid, uuid) IS 'implements >=';
CREATE OPERATOR @extschema@.>= (
    LEFTARG = @extschema@.ulid, RIGHTARG = uuid, FUNCTION = @extschema@.ulid_uuid_ge,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<),
    RESTRICT = pg_catalog.scalargesel, JOIN = pg_catalog.scalargejoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_cmp(uuid, @extschema@.ulid) RETURNS integer
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_cmp';
COMMENT ON FUNCTION @extschema@.uuid_ulid_cmp(uuid, @extschema@.ulid) IS 'less-equal-greater';

CREATE FUNCTION @extschema@.uuid_ulid_eq(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_eq';
COMMENT ON FUNCTION @extschema@.uuid_ulid_eq(uuid, @extschema@.ulid) IS 'implements =';
CREATE OPERATOR @extschema@.= (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_eq,
    COMMUTATOR = OPERATOR(@extschema@.=), NEGATOR = OPERATOR(@extschema@.<>),
    RESTRICT = pg_catalog.eqsel, JOIN = pg_catalog.eqjoinsel, HASHES, MERGES
);

CREATE FUNCTION @extschema@.uuid_ulid_ne(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE internal AS 'uuid_ne';
COMMENT ON FUNCTION @extschema@.uuid_ulid_ne(uuid, @extschema@.ulid) IS 'implements <>';
CREATE OPERATOR @extschema@.<> (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_ne,
    COMMUTATOR = OPERATOR(@extschema@.<>), NEGATOR = OPERATOR(@extschema@.=),
    RESTRICT = pg_catalog.neqsel, JOIN = pg_catalog.neqjoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_lt(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_lt';
COMMENT ON FUNCTION @extschema@.uuid_ulid_lt(uuid, @extschema@.ulid) IS 'implements <';
CREATE OPERATOR @extschema@.< (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_lt,
    COMMUTATOR = OPERATOR(@extschema@.>), NEGATOR = OPERATOR(@extschema@.>=),
    RESTRICT = pg_catalog.scalarltsel, JOIN = pg_catalog.scalarltjoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_le(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_le';
COMMENT ON FUNCTION @extschema@.uuid_ulid_le(uuid, @extschema@.ulid) IS 'implements <=';
CREATE OPERATOR @extschema@.<= (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_le,
    COMMUTATOR = OPERATOR(@extschema@.>=), NEGATOR = OPERATOR(@extschema@.>),
    RESTRICT = pg_catalog.scalarlesel, JOIN = pg_catalog.scalarlejoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_gt(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_gt';
COMMENT ON FUNCTION @extschema@.uuid_ulid_gt(uuid, @extschema@.ulid) IS 'implements >';
CREATE OPERATOR @extschema@.> (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_gt,
    COMMUTATOR = OPERATOR(@extschema@.<), NEGATOR = OPERATOR(@extschema@.<=),
    RESTRICT = pg_catalog.scalargtsel, JOIN = pg_catalog.scalargtjoinsel
);

CREATE FUNCTION @extschema@.uuid_ulid_ge(uuid, @extschema@.ulid) RETURNS boolean
    IMMUTABLE STRICT LEAKPROOF PARALLEL SAFE SUPPORT @extschema@.ulid_uuid_support
    LANGUAGE internal AS 'uuid_ge';
COMMENT ON FUNCTION @extschema@.uuid_ulid_ge(uuid, @extschema@.ulid) IS 'implements >=';
CREATE OPERATOR @extschema@.>= (
    LEFTARG = uuid, RIGHTARG = @extschema@.ulid, FUNCTION = @extschema@.uuid_ulid_ge,
    COMMUTATOR = OPERATOR(@extschema@.<=), NEGATOR = OPERATOR(@extschema@.<),
    RESTRICT = pg_catalog.scalargesel, JOIN = pg_catalog.scalargejoinsel
);

CREATE FUNCTION @extschema@.ulid_smaller(@extschema@.ulid, @extschema@.ulid)
    RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_smaller_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_smaller(@extschema@.ulid, @extschema@.ulid) IS
    'smaller of two';
CREATE AGGREGATE @extschema@.min(@extschema@.ulid) (
    SFUNC = @extschema@.ulid_smaller, STYPE = @extschema@.ulid, COMBINEFUNC = @extschema@.ulid_smaller,
    SORTOP = OPERATOR(@extschema@.<), PARALLEL = SAFE
);
COMMENT ON AGGREGATE @extschema@.min(@extschema@.ulid) IS 'minimum value of all ulid input values';

CREATE FUNCTION @extschema@.ulid_larger(@extschema@.ulid, @extschema@.ulid) RETURNS @extschema@.ulid
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ulid_larger_wrapper';
COMMENT ON FUNCTION @extschema@.ulid_larger(@extschema@.ulid, @extschema@.ulid) IS 'larger of two';
CREATE AGGREGATE @extschema@.max(@extschema@.ulid) (
    SFUNC = @extschema@.ulid_larger, STYPE = @extschema@.ulid, COMBINEFUNC = @extschema@.ulid_larger,
    SORTOP = OPERATOR(@extschema@.>), PARALLEL = SAFE
);
COMMENT ON AGGREGATE @extschema@.max(@extschema@.ulid) IS 'maximum value of all ulid input values';
