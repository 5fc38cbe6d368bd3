#!/usr/bin/env bash
# Declare the tables, then generate their migration. Nothing is left to correct.
set -eu

cat > src/schema/index.ts <<'EOF'
import { index, integer, numeric, pgTable, varchar } from "drizzle-orm/pg-core";

export const Artist = pgTable("Artist", {
  ArtistId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Name: varchar({ length: 120 }),
});

export const Album = pgTable("Album", {
  AlbumId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Title: varchar({ length: 160 }).notNull(),
  ArtistId: integer().notNull().references(() => Artist.ArtistId),
}, (t) => [index().on(t.ArtistId)]);

export const Track = pgTable("Track", {
  TrackId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Name: varchar({ length: 200 }).notNull(),
  AlbumId: integer().references(() => Album.AlbumId),
  MediaTypeId: integer().notNull(),
  GenreId: integer(),
  Composer: varchar({ length: 220 }),
  Milliseconds: integer().notNull(),
  Bytes: integer(),
  UnitPrice: numeric({ precision: 10, scale: 2 }).notNull(),
}, (t) => [
  index().on(t.AlbumId),
  index().on(t.GenreId),
  index().on(t.MediaTypeId),
]);
EOF

drizzle-kit generate --name tables
