#!/usr/bin/env bash
set -eu

cat > src/schema/index.ts <<'END'
import { pgTable, uuid, varchar } from "drizzle-orm/pg-core";

export const board = pgTable("board", {
  board_id: uuid().primaryKey(),
  name: varchar({ length: 200 }).notNull(),
  slug: varchar({ length: 100 }).notNull(),
});
END
drizzle-kit generate --name start
