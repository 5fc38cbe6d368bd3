#!/usr/bin/env bash
set -eu

sed -i '/^  slug:/d' src/schema/index.ts
drizzle-kit generate --name no_slug
