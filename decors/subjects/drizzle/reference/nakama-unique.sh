#!/usr/bin/env bash
set -eu

sed -i '/^  display_name:/a\  apple_id: varchar({ length: 128 }).unique(),' src/schema/index.ts
drizzle-kit generate --name apple_id
