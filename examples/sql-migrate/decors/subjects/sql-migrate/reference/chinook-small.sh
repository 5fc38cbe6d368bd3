#!/usr/bin/env bash
# The generator writes an empty migration, so all of the SQL is by hand.
set -eu

sql-migrate new music
sed -i '/migrate Up/r /dev/stdin' migrations/*-music.sql <<'END'
CREATE TABLE "Artist" ("ArtistId" serial PRIMARY KEY, "Name" varchar(120));
CREATE TABLE "Album" (
  "AlbumId" serial PRIMARY KEY,
  "Title" varchar(160) NOT NULL,
  "ArtistId" integer NOT NULL REFERENCES "Artist"
);
CREATE TABLE "Track" (
  "TrackId" serial PRIMARY KEY,
  "Name" varchar(200) NOT NULL,
  "AlbumId" integer REFERENCES "Album",
  "MediaTypeId" integer NOT NULL,
  "GenreId" integer,
  "Composer" varchar(220),
  "Milliseconds" integer NOT NULL,
  "Bytes" integer,
  "UnitPrice" numeric(10, 2) NOT NULL
);
CREATE INDEX ON "Album" ("ArtistId");
CREATE INDEX ON "Track" ("AlbumId");
CREATE INDEX ON "Track" ("GenreId");
CREATE INDEX ON "Track" ("MediaTypeId");
END
