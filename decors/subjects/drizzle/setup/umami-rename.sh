#!/usr/bin/env bash
set -eu

cat > src/schema/index.ts <<'END'
import { pgTable, uuid, varchar } from "drizzle-orm/pg-core";

export const session = pgTable("session", {
  session_id: uuid().primaryKey(),
  website_id: uuid().notNull(),
  subdivision1: varchar({ length: 20 }),
  city: varchar({ length: 50 }),
});
END
drizzle-kit generate --name start
