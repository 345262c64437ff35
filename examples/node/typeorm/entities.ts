import { Column, Entity, PrimaryColumn, type ColumnType } from "typeorm";

@Entity("orders")
export class Order {
  @PrimaryColumn({ type: "bigint", default: () => "snowflake_generate()" })
  id!: string;

  @Column({ type: "ulid" as ColumnType, unique: true, default: () => "ulid_generate()" })
  ref!: string;

  @Column("text")
  item!: string;
}

@Entity("comments")
export class Comment {
  // The preset `javascript`, as PostgreSQL prints it but for the cast.
  @PrimaryColumn({
    type: "bigint",
    default: () => "snowflake_generate('time:38 node:4 sequence:11 epoch:2024-01-01 tick:10ms')",
  })
  id!: string;
}
