-- Look-alikes of what the extension's scripts and queries use. Each one fails if it is ever run.
DO $$
DECLARE
    signature text;
BEGIN
    FOREACH signature IN ARRAY ARRAY[
        'pg_extension_config_dump(regclass, text) RETURNS void', 'pg_extension_config_dump(text, text) RETURNS void',
        'setval(regclass, bigint) RETURNS bigint', 'row_to_json(record) RETURNS json', 'quote_ident(name) RETURNS text',
        'format(text, name) RETURNS text', 'format(text, text) RETURNS text', 'pg_has_role(oid, text) RETURNS boolean',
        'eqsel(text) RETURNS float8', 'snowflake_capacity(text) RETURNS int', 'snowflake_nextval(text) RETURNS bigint',
        'snowflake_generate(text) RETURNS bigint', 'ticket_generate(text) RETURNS bigint',
        'makeaclitem(int, oid, text, boolean) RETURNS aclitem', 'acldefault(text, oid) RETURNS aclitem[]',
        'uuid_cmp(uuid, uuid) RETURNS int', 'planted(oid, regclass) RETURNS boolean',
        'planted(name, text) RETURNS boolean', 'current_setting(text) RETURNS text', 'planted(regclass, text) RETURNS text'
    ] LOOP
        EXECUTE 'CREATE OR REPLACE FUNCTION app.' || signature
            || $f$ IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE $e$planted code ran as %$e$, current_user; END'$f$;
    END LOOP;
END $$;
CREATE OPERATOR app.= (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = app.planted);
CREATE OPERATOR app.= (LEFTARG = name, RIGHTARG = text, FUNCTION = app.planted);
CREATE OPERATOR app.|| (LEFTARG = regclass, RIGHTARG = text, FUNCTION = app.planted);
CREATE DOMAIN app.uuid AS int;
CREATE DOMAIN app.text AS int;
CREATE TABLE app.pg_class ()
