#!/usr/bin/env bash
set -eu

sed -i 's/pgTable, uuid/pgTable, text, uuid/
s/varchar({ length: 15 })/text()/' src/schema/index.ts
drizzle-kit generate --name longer_phone
