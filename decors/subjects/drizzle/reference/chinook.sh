#!/usr/bin/env bash
# Declare the tables, then generate their migration. Nothing is left to correct.
set -eu

cat > src/schema/index.ts <<'EOF'
import {
  type AnyPgColumn, index, integer, numeric, pgTable, primaryKey, timestamp, varchar,
} from "drizzle-orm/pg-core";

export const Artist = pgTable("Artist", {
  ArtistId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Name: varchar({ length: 120 }),
});

export const Employee = pgTable("Employee", {
  EmployeeId: integer().primaryKey().generatedByDefaultAsIdentity(),
  LastName: varchar({ length: 20 }).notNull(),
  FirstName: varchar({ length: 20 }).notNull(),
  Title: varchar({ length: 30 }),
  ReportsTo: integer().references((): AnyPgColumn => Employee.EmployeeId),
  BirthDate: timestamp(),
  HireDate: timestamp(),
  Address: varchar({ length: 70 }),
  City: varchar({ length: 40 }),
  State: varchar({ length: 40 }),
  Country: varchar({ length: 40 }),
  PostalCode: varchar({ length: 10 }),
  Phone: varchar({ length: 24 }),
  Fax: varchar({ length: 24 }),
  Email: varchar({ length: 60 }),
}, (t) => [index().on(t.ReportsTo)]);

export const Genre = pgTable("Genre", {
  GenreId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Name: varchar({ length: 120 }),
});

export const MediaType = pgTable("MediaType", {
  MediaTypeId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Name: varchar({ length: 120 }),
});

export const Playlist = pgTable("Playlist", {
  PlaylistId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Name: varchar({ length: 120 }),
});

export const Album = pgTable("Album", {
  AlbumId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Title: varchar({ length: 160 }).notNull(),
  ArtistId: integer().notNull().references(() => Artist.ArtistId),
}, (t) => [index().on(t.ArtistId)]);

export const Customer = pgTable("Customer", {
  CustomerId: integer().primaryKey().generatedByDefaultAsIdentity(),
  FirstName: varchar({ length: 40 }).notNull(),
  LastName: varchar({ length: 20 }).notNull(),
  Company: varchar({ length: 80 }),
  Address: varchar({ length: 70 }),
  City: varchar({ length: 40 }),
  State: varchar({ length: 40 }),
  Country: varchar({ length: 40 }),
  PostalCode: varchar({ length: 10 }),
  Phone: varchar({ length: 24 }),
  Fax: varchar({ length: 24 }),
  Email: varchar({ length: 60 }).notNull(),
  SupportRepId: integer().references(() => Employee.EmployeeId),
}, (t) => [index().on(t.SupportRepId)]);

export const Invoice = pgTable("Invoice", {
  InvoiceId: integer().primaryKey().generatedByDefaultAsIdentity(),
  CustomerId: integer().notNull().references(() => Customer.CustomerId),
  InvoiceDate: timestamp().notNull(),
  BillingAddress: varchar({ length: 70 }),
  BillingCity: varchar({ length: 40 }),
  BillingState: varchar({ length: 40 }),
  BillingCountry: varchar({ length: 40 }),
  BillingPostalCode: varchar({ length: 10 }),
  Total: numeric({ precision: 10, scale: 2 }).notNull(),
}, (t) => [index().on(t.CustomerId)]);

export const Track = pgTable("Track", {
  TrackId: integer().primaryKey().generatedByDefaultAsIdentity(),
  Name: varchar({ length: 200 }).notNull(),
  AlbumId: integer().references(() => Album.AlbumId),
  MediaTypeId: integer().notNull().references(() => MediaType.MediaTypeId),
  GenreId: integer().references(() => Genre.GenreId),
  Composer: varchar({ length: 220 }),
  Milliseconds: integer().notNull(),
  Bytes: integer(),
  UnitPrice: numeric({ precision: 10, scale: 2 }).notNull(),
}, (t) => [
  index().on(t.AlbumId),
  index().on(t.GenreId),
  index().on(t.MediaTypeId),
]);

export const InvoiceLine = pgTable("InvoiceLine", {
  InvoiceLineId: integer().primaryKey().generatedByDefaultAsIdentity(),
  InvoiceId: integer().notNull().references(() => Invoice.InvoiceId),
  TrackId: integer().notNull().references(() => Track.TrackId),
  UnitPrice: numeric({ precision: 10, scale: 2 }).notNull(),
  Quantity: integer().notNull(),
}, (t) => [
  index().on(t.InvoiceId),
  index().on(t.TrackId),
]);

export const PlaylistTrack = pgTable("PlaylistTrack", {
  PlaylistId: integer().notNull().references(() => Playlist.PlaylistId),
  TrackId: integer().notNull().references(() => Track.TrackId),
}, (t) => [
  primaryKey({ columns: [t.PlaylistId, t.TrackId] }),
  index().on(t.PlaylistId),
  index().on(t.TrackId),
]);
EOF

drizzle-kit generate --name tables
