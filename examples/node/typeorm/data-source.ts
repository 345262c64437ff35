import { DataSource, type ColumnType } from "typeorm";
import { Comment, Order } from "./entities.js";
import { Shop1700000000000 } from "./migration.js";

// It connects as PGHOST, PGUSER and the like say.
export const source = new DataSource({
  type: "postgres",
  entities: [Order, Comment],
  migrations: [Shop1700000000000],
});
source.driver.supportedDataTypes.push("ulid" as ColumnType);
