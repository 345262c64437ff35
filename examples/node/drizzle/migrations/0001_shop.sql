CREATE TABLE "comments" (
	"id" bigint PRIMARY KEY DEFAULT snowflake_generate('time:38 node:4 sequence:11 epoch:2024-01-01 tick:10ms'::snowflake_layout) NOT NULL,
	"order_id" bigint
);
--> statement-breakpoint
CREATE TABLE "orders" (
	"id" bigint PRIMARY KEY DEFAULT snowflake_generate() NOT NULL,
	"ref" "ulid" DEFAULT ulid_generate() NOT NULL,
	"item" text NOT NULL,
	CONSTRAINT "orders_ref_unique" UNIQUE("ref")
);
--> statement-breakpoint
ALTER TABLE "comments" ADD CONSTRAINT "comments_order_id_orders_id_fk" FOREIGN KEY ("order_id") REFERENCES "public"."orders"("id") ON DELETE no action ON UPDATE no action;