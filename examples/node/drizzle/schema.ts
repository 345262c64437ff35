import { relations, sql } from "drizzle-orm";
import { bigint, customType, pgTable, text } from "drizzle-orm/pg-core";

const ulid = customType<{ data: string }>({ dataType: () => "ulid" });

export const orders = pgTable("orders", {
  id: bigint({ mode: "bigint" }).primaryKey().default(sql`snowflake_generate()`),
  ref: ulid().notNull().unique().default(sql`ulid_generate()`),
  item: text().notNull(),
});

// The preset `javascript`, as PostgreSQL prints it. Its IDs fit a number.
export const comments = pgTable("comments", {
  id: bigint({ mode: "number" })
    .primaryKey()
    .default(sql`snowflake_generate('time:38 node:4 sequence:11 epoch:2024-01-01 tick:10ms'::snowflake_layout)`),
  orderId: bigint("order_id", { mode: "bigint" }).references(() => orders.id),
});

export const commentRelations = relations(comments, ({ one }) => ({
  order: one(orders, { fields: [comments.orderId], references: [orders.id] }),
}));
