// Reflects the table `adopted`, drops it, and creates it again from what was found.
import { source } from "./data-source.js";

await source.initialize();
const runner = source.createQueryRunner();
const [adopted] = await runner.getTables(["adopted"]);
await runner.dropTable(adopted);
await runner.createTable(adopted);
await source.destroy();
