#!/usr/bin/env bash
set -eu

sed -i s/subdivision1/region/ src/schema/index.ts

# `generate` asks on a terminal whether the column is new. The second choice says that it is renamed.
shown() { until grep -qs "$1" /tmp/screen; do sleep 0.1; done; }
(shown 'rename column'; printf '\e[B'; sleep 0.5; printf '\r'; shown 'migration file') |
  script --quiet --flush --return --command 'drizzle-kit generate --name region' /tmp/screen
