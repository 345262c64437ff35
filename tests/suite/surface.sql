-- One line for each thing that a program can depend on.
LOAD 'sequencer';
WITH member AS (
    SELECT classid, objid FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'sequencer')
)
SELECT line FROM (
    SELECT format('function %s(%s) returns %s; kind %s, volatility %s, parallel %s, strict %s, leakproof %s, definer %s, support %s; %s',
                  proname, pg_get_function_arguments(oid), pg_get_function_result(oid), prokind, provolatile,
                  proparallel, proisstrict, proleakproof, prosecdef, prosupport, prosrc)
    FROM member JOIN pg_proc ON classid = 'pg_proc'::regclass AND oid = objid
    UNION ALL
    SELECT format('type %s: length %s, alignment %s, storage %s, category %s, array %s',
                  typname, typlen, typalign, typstorage, typcategory, typarray::regtype)
    FROM member JOIN pg_type ON classid = 'pg_type'::regclass AND oid = objid AND typtype = 'b' AND typelem = 0
    UNION ALL
    SELECT format('cast %s to %s: context %s, method %s', castsource::regtype, casttarget::regtype, castcontext, castmethod)
    FROM member JOIN pg_cast ON classid = 'pg_cast'::regclass AND oid = objid
    UNION ALL
    SELECT format('operator %s: %s, commutator %s, negator %s, %s, %s, merges %s, hashes %s', oid::regoperator, oprcode,
                  oprcom::regoperator, oprnegate::regoperator, oprrest, oprjoin, oprcanmerge, oprcanhash)
    FROM member JOIN pg_operator ON classid = 'pg_operator'::regclass AND oid = objid
    UNION ALL
    SELECT format('%s: default %s, operators %s', pg_describe_object(classid, objid, 0), opcdefault,
                  ARRAY(SELECT amopopr::regoperator::text COLLATE "C" FROM pg_amop WHERE amopfamily = opcfamily ORDER BY 1))
    FROM member JOIN pg_opclass ON classid = 'pg_opclass'::regclass AND oid = objid
    UNION ALL
    SELECT format('%s (%s)', pg_describe_object(classid, objid, 0), string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum))
    FROM member JOIN pg_attribute ON classid = 'pg_class'::regclass AND attrelid = objid AND attnum > 0
    GROUP BY classid, objid
    UNION ALL
    SELECT format('setting %s: %s, context %s, default %L, unit %L, values %L',
                  name, vartype, context, boot_val, unit, coalesce(enumvals, ARRAY[min_val, max_val]))
    FROM pg_settings WHERE name LIKE 'sequencer.%'
    UNION ALL
    SELECT format('preset %s: %s', name, layout) FROM snowflake_layouts
) AS lines (line)
ORDER BY line COLLATE "C"
