CREATE SCHEMA IF NOT EXISTS extensions;
CREATE EXTENSION IF NOT EXISTS sequencer SCHEMA extensions;
SET search_path = "$user", public, extensions;
DO $$ BEGIN
    EXECUTE format('ALTER DATABASE %I SET search_path FROM CURRENT', current_database());
END $$;
