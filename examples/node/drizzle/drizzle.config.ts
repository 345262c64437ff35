import { defineConfig } from "drizzle-kit";

export default defineConfig({
  dialect: "postgresql",
  schema: "schema.ts",
  out: "migrations",
  // It connects as PGHOST, PGUSER and the like say.
  dbCredentials: { url: "postgres://" },
});
