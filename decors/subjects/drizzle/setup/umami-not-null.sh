#!/usr/bin/env bash
set -eu

cat > src/schema/index.ts <<'END'
import { pgTable, uuid, varchar } from "drizzle-orm/pg-core";

export const website = pgTable("website", {
  website_id: uuid().primaryKey(),
  name: varchar({ length: 100 }).notNull(),
  domain: varchar({ length: 500 }),
});
END
drizzle-kit generate --name start
