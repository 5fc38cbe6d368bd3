#!/usr/bin/env bash
set -eu

cat > src/schema/index.ts <<'END'
import { pgTable, uuid, varchar } from "drizzle-orm/pg-core";

export const users = pgTable("users", {
  id: uuid().primaryKey(),
  username: varchar({ length: 128 }).notNull(),
  display_name: varchar({ length: 255 }),
});
END
drizzle-kit generate --name start
