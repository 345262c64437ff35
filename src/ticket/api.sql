-- Tickets: IDs that need no clock.

CREATE FUNCTION @extschema@.ticket_create(
    name text,
    stripe bigint DEFAULT 0,
    stripes bigint DEFAULT 1,
    block bigint DEFAULT 1000,
    start bigint DEFAULT 1
) RETURNS regclass
    VOLATILE STRICT PARALLEL UNSAFE LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_create_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_create(text, bigint, bigint, bigint, bigint) IS
    'creates a sequence that issues one stripe of the numbers';

CREATE FUNCTION @extschema@.sequencer_ticket_support(internal) RETURNS internal
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE c AS 'MODULE_PATHNAME', 'sequencer_ticket_support_wrapper';
COMMENT ON FUNCTION @extschema@.sequencer_ticket_support(internal) IS
    'planner support: refuses to take the columns of one block from several calls';

CREATE FUNCTION @extschema@.ticket_reserve(
    ticket regclass,
    OUT first bigint,
    OUT last bigint,
    OUT step bigint
)
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_ticket_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_reserve_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_reserve(regclass) IS
    'a block of values for the caller to hand out';

CREATE FUNCTION @extschema@.ticket_nextval(ticket regclass) RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_nextval(regclass) IS
    'the next value of a block that this backend holds';

-- An alias of ticket_nextval, which schema tools do not mistake for a serial's default.
CREATE FUNCTION @extschema@.ticket_generate(ticket regclass) RETURNS bigint
    VOLATILE STRICT PARALLEL UNSAFE SUPPORT @extschema@.sequencer_time_support
    LANGUAGE c AS 'MODULE_PATHNAME', 'ticket_nextval_wrapper';
COMMENT ON FUNCTION @extschema@.ticket_generate(regclass) IS
    'the next value of a block that this backend holds';
