import type { MigrationInterface, QueryRunner } from "typeorm";

export class Shop1700000000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE SCHEMA IF NOT EXISTS extensions;
      CREATE EXTENSION IF NOT EXISTS sequencer SCHEMA extensions;
      SET search_path = "$user", public, extensions;
      DO $$ BEGIN
          EXECUTE format('ALTER DATABASE %I SET search_path FROM CURRENT', current_database());
      END $$;

      CREATE TABLE orders (
          id bigint PRIMARY KEY DEFAULT snowflake_generate(),
          ref ulid NOT NULL UNIQUE DEFAULT ulid_generate(),
          item text NOT NULL
      );
      CREATE TABLE comments (id bigint PRIMARY KEY DEFAULT snowflake_generate('javascript'))`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query("DROP TABLE orders, comments");
  }
}
