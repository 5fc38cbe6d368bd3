#!/usr/bin/env bash
set -eu

sed -i 's/^  user_id: uuid()/&.references(() => users.id)/' src/schema/index.ts
drizzle-kit generate --name purchase_user
