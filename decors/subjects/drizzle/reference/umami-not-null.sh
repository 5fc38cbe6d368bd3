#!/usr/bin/env bash
set -eu

sed -i 's/{ pgTable/{ boolean, pgTable/
/^  domain:/a\  replay_enabled: boolean().notNull().default(false),' src/schema/index.ts
drizzle-kit generate --name replay_enabled
