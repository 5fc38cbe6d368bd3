#!/usr/bin/env bash
set -eu

cat > src/schema/index.ts <<'END'
import { pgTable, uuid, varchar } from "drizzle-orm/pg-core";

export const users = pgTable("users", {
  id: uuid().primaryKey(),
  username: varchar({ length: 128 }).notNull(),
});

export const purchase = pgTable("purchase", {
  transaction_id: varchar({ length: 512 }).primaryKey(),
  product_id: varchar({ length: 512 }).notNull(),
  user_id: uuid(),
});
END
drizzle-kit generate --name start
