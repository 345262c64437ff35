// For `push` alone, in a database that has the extension in the schema `public`.
import { defineConfig } from "drizzle-kit";
import config from "./drizzle.config.js";

export default defineConfig({
  ...config,
  schema: ["schema.ts", "in-public.ts"],
  tablesFilter: ["!sequencer_*", "!snowflake_layouts"],
});
