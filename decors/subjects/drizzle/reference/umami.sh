#!/usr/bin/env bash
# Declare the tables, then generate their migration. Nothing is left to correct.
set -eu

cat > src/schema/index.ts <<'EOF'
import {
  boolean, char, customType, index, integer, jsonb, numeric, pgTable, timestamp, uuid, varchar,
} from "drizzle-orm/pg-core";

const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });

export const user = pgTable("user", {
  user_id: uuid().primaryKey(),
  username: varchar({ length: 255 }).notNull().unique(),
  password: varchar({ length: 60 }).notNull(),
  role: varchar({ length: 50 }).notNull(),
  created_at: timestamp({ precision: 6, withTimezone: true }),
  updated_at: timestamp({ precision: 6, withTimezone: true }),
  deleted_at: timestamp({ precision: 6, withTimezone: true }),
  display_name: varchar({ length: 255 }),
  logo_url: varchar({ length: 2183 }),
});

export const session = pgTable("session", {
  session_id: uuid().primaryKey(),
  website_id: uuid().notNull(),
  browser: varchar({ length: 20 }),
  os: varchar({ length: 20 }),
  device: varchar({ length: 20 }),
  screen: varchar({ length: 11 }),
  language: varchar({ length: 35 }),
  country: char({ length: 2 }),
  region: varchar({ length: 20 }),
  city: varchar({ length: 50 }),
  created_at: timestamp({ precision: 6, withTimezone: true }),
  distinct_id: varchar({ length: 50 }),
}, (t) => [
  index().on(t.created_at),
  index().on(t.website_id),
  index().on(t.website_id, t.created_at),
  index().on(t.website_id, t.created_at, t.browser),
  index().on(t.website_id, t.created_at, t.city),
  index().on(t.website_id, t.created_at, t.country),
  index().on(t.website_id, t.created_at, t.device),
  index().on(t.website_id, t.created_at, t.language),
  index().on(t.website_id, t.created_at, t.os),
  index().on(t.website_id, t.created_at, t.region),
  index().on(t.website_id, t.created_at, t.screen),
]);

export const website = pgTable("website", {
  website_id: uuid().primaryKey(),
  name: varchar({ length: 100 }).notNull(),
  domain: varchar({ length: 500 }),
  reset_at: timestamp({ precision: 6, withTimezone: true }),
  user_id: uuid(),
  created_at: timestamp({ precision: 6, withTimezone: true }),
  updated_at: timestamp({ precision: 6, withTimezone: true }),
  deleted_at: timestamp({ precision: 6, withTimezone: true }),
  created_by: uuid(),
  team_id: uuid(),
  replay_enabled: boolean().notNull(),
  replay_config: jsonb(),
}, (t) => [
  index().on(t.created_at),
  index().on(t.created_by),
  index().on(t.team_id),
  index().on(t.user_id),
]);

export const website_event = pgTable("website_event", {
  event_id: uuid().primaryKey(),
  website_id: uuid().notNull(),
  session_id: uuid().notNull(),
  created_at: timestamp({ precision: 6, withTimezone: true }),
  url_path: varchar({ length: 500 }).notNull(),
  url_query: varchar({ length: 500 }),
  referrer_path: varchar({ length: 500 }),
  referrer_query: varchar({ length: 500 }),
  referrer_domain: varchar({ length: 500 }),
  page_title: varchar({ length: 500 }),
  event_type: integer().notNull(),
  event_name: varchar({ length: 50 }),
  visit_id: uuid().notNull(),
  tag: varchar({ length: 50 }),
  fbclid: varchar({ length: 255 }),
  gclid: varchar({ length: 255 }),
  li_fat_id: varchar({ length: 255 }),
  msclkid: varchar({ length: 255 }),
  ttclid: varchar({ length: 255 }),
  twclid: varchar({ length: 255 }),
  utm_campaign: varchar({ length: 255 }),
  utm_content: varchar({ length: 255 }),
  utm_medium: varchar({ length: 255 }),
  utm_source: varchar({ length: 255 }),
  utm_term: varchar({ length: 255 }),
  hostname: varchar({ length: 100 }),
  cls: numeric({ precision: 10, scale: 4 }),
  fcp: numeric({ precision: 10, scale: 1 }),
  inp: numeric({ precision: 10, scale: 1 }),
  lcp: numeric({ precision: 10, scale: 1 }),
  ttfb: numeric({ precision: 10, scale: 1 }),
}, (t) => [
  index().on(t.created_at),
  index().on(t.session_id),
  index().on(t.visit_id),
  index().on(t.website_id),
  index().on(t.website_id, t.created_at),
  index().on(t.website_id, t.created_at, t.event_name),
  index().on(t.website_id, t.created_at, t.hostname),
  index().on(t.website_id, t.created_at, t.page_title),
  index().on(t.website_id, t.created_at, t.referrer_domain),
  index().on(t.website_id, t.created_at, t.tag),
  index().on(t.website_id, t.created_at, t.url_path),
  index().on(t.website_id, t.created_at, t.url_query),
  index().on(t.website_id, t.session_id, t.created_at),
  index().on(t.website_id, t.visit_id, t.created_at),
]);

export const event_data = pgTable("event_data", {
  event_data_id: uuid().primaryKey(),
  website_id: uuid().notNull(),
  website_event_id: uuid().notNull(),
  data_key: varchar({ length: 500 }).notNull(),
  string_value: varchar({ length: 500 }),
  number_value: numeric({ precision: 19, scale: 4 }),
  date_value: timestamp({ precision: 6, withTimezone: true }),
  data_type: integer().notNull(),
  created_at: timestamp({ precision: 6, withTimezone: true }),
}, (t) => [
  index().on(t.created_at),
  index().on(t.website_event_id),
  index().on(t.website_id),
  index().on(t.website_id, t.created_at),
  index().on(t.website_id, t.created_at, t.data_key),
]);

export const session_replay = pgTable("session_replay", {
  replay_id: uuid().primaryKey(),
  website_id: uuid().notNull(),
  session_id: uuid().notNull(),
  visit_id: uuid().notNull(),
  chunk_index: integer().notNull(),
  events: bytea().notNull(),
  event_count: integer().notNull(),
  started_at: timestamp({ precision: 6, withTimezone: true }).notNull(),
  ended_at: timestamp({ precision: 6, withTimezone: true }).notNull(),
  created_at: timestamp({ precision: 6, withTimezone: true }),
}, (t) => [
  index().on(t.session_id),
  index().on(t.session_id, t.chunk_index),
  index().on(t.website_id),
  index().on(t.website_id, t.created_at),
  index().on(t.website_id, t.session_id),
  index().on(t.website_id, t.visit_id),
]);
EOF

drizzle-kit generate --name tables
