#!/usr/bin/env bash
set -eu

cat > src/schema/index.ts <<'END'
import { pgTable, uuid, varchar } from "drizzle-orm/pg-core";

export const users = pgTable("users", {
  id: uuid().primaryKey(),
  email: varchar({ length: 255 }),
  phone: varchar({ length: 15 }),
});
END
drizzle-kit generate --name start
