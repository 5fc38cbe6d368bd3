import re

import pytest

CREATE = "CREATE TABLE t (a);"
DROP = "DROP TABLE t;"


def add(column):
    return f"ALTER TABLE t ADD {column}"


LAYOUTS = {
    "flyway": {
        "V1__init.sql": CREATE,
        "later/V1_2__b.sql": add("b"),
        "V1.10__c.sql": add("c"),
        "U1.10__c.sql": DROP,
        "R__d.sql": add("d"),
    },
    "flyway baseline": {
        "V1__a.sql": CREATE,
        "B2__ab.sql": "CREATE TABLE t (a, b);",
        "V2__b.sql": add("b"),
        "V3__c.sql": add("c"),
        "afterMigrate.sql": add("d"),
    },
    "up and down files": {
        "1_init.up.sql": CREATE,
        "1_init.down.sql": DROP,
        "2_b-up.sql": add("b"),
        "2_b-down.sql": DROP,
        "10_scale_down.sql": add("c"),
        "11_d.SQL": add("d"),
        "seeds.sql": "INSERT INTO t VALUES (1);",
        "._1_init.up.sql": "\0",
    },
    "dated folders": {
        "00000000000000_setup/up.sql": CREATE,
        "20191231235959_b/up.sql": add("b"),
        "20191231235959_b/down.sql": DROP,
        "2020-01-01-120000_c/up.sql": add("c"),
        "20200102_d/migration.sql": add("d"),
        "migration_lock.toml": "",
    },
    "sections": {
        "1_goose.sql": f"-- +goose Up\n{CREATE}\n-- +goose Down\n{DROP}",
        "2_dbmate.sql": f"-- migrate:up\r\n{add('b')};\r\n-- migrate:down\r\n{DROP}",
        "3_sql_migrate.sql": f"-- +migrate Down\n{DROP}\n-- +migrate Up\n{add('c')};",
        "4_plain.sql": f"-- === Up ===\n{add('d')};\n/* ROLLBACK */\n{DROP}",
    },
    "atlas": {
        "1.sql": f"-- atlas:txtar\n\n-- checks.sql --\nx;\n-- migration.sql --\n{CREATE}\n"
        f"{add('b')}; {add('c')}; {add('d')};\n-- down.sql --\n{DROP}",
    },
    "liquibase": {
        "log.sql": f"--liquibase formatted sql\n--changeset a:1\n{CREATE}\n--rollback {DROP}\n"
        + "".join(f"--changeset a:{name}\n{add(name)}\n" for name in "bcd"),
    },
    "drizzle with a journal": {
        "0000_init.sql": f"{CREATE} {add('b')}",
        "0001_left_behind.sql": add("x"),
        "0001_last.sql": add("d"),
        "0002_merged.sql": add("c"),
        "meta/_journal.json": '{"entries": [{"tag": "0000_init"}, {"tag": "0002_merged"}, '
        '{"tag": "0001_last"}]}',
    },
    "drizzle": {
        "0000_init.sql": f"{CREATE}--> statement-breakpoint\n{add('b')}",
        "0001_more.sql": f"{add('c')}\n--> statement-breakpoint\n{add('d')}",
        "meta/0000_snapshot.json": "{}",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_migrations_are_applied_forward_in_their_tool_s_order(read, layout):
    assert read.columns(LAYOUTS[layout]) == {"t": "a b c d"}


def test_one_file_s_search_path_does_not_reach_the_next(read):
    files = {
        "1.sql": "CREATE SCHEMA s; SET LOCAL search_path = s; CREATE TABLE a (id int);",
        "2.sql": "CREATE TABLE b (id int); ALTER TABLE s.a RENAME TO c;",
    }
    assert read.columns(files, "postgres") == {"b": "id", "s.c": "id"}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"schema.sql": CREATE}, "schema.sql:1: this file shapes tables"),
        ({"V2__b.sql": f"{add('b')};\n-- Revert:\n{DROP}"}, "V2__b.sql:2: what follows this"),
        ({"meta/_journal.json": '{"entries": [{"tag": "x"}]}'}, "it lists x.sql, which is not"),
        ({"meta/_journal.json": "{\n["}, "_journal.json:2: this is not Drizzle's"),
        ({"V2__more.java": ""}, "V2__more.java:1: this is part of the migrations"),
        ({"mysql/V1__init.sql": CREATE}, "have the same version"),
        ({"V2__b.sql": "-- +goose Down\nx;\n-- +goose Up\nDROP TABLE u;"}, "V2__b.sql:4: "),
    ],
)
def test_a_folder_that_cannot_be_applied_exactly_is_refused(read, other, message):
    assert message in read.refusal({"V1__init.sql": CREATE, **other})


@pytest.mark.slow
def test_what_supabase_provides_may_be_used_and_is_no_part_of_the_schema(read):
    sql = """CREATE TABLE crew (id uuid DEFAULT auth.uid() REFERENCES auth.users,
        token uuid DEFAULT extensions.uuid_generate_v4())"""
    assert read.columns({"1.sql": sql}, "postgres") == {"crew": "id token"}


@pytest.mark.slow
def test_a_mysql_column_may_refer_to_a_later_table(read):
    sql = "CREATE TABLE a (b int REFERENCES b (id)); CREATE TABLE b (id int PRIMARY KEY);"
    assert read.columns({"1.sql": sql}, "mysql") == {"a": "b", "b": "id"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("// Ours\nmodel Crew {\n  id Int @id\n}", "a Prisma schema"),
        ("# Generated\nActiveRecord::Schema[7.1].define do\nend", "Rails' schema.rb"),
        ("CREATE TABLE [Crew] ([Id] int IDENTITY(1, 1))", "T-SQL"),
        ("CREATE TABLE crew (id int)\nGO\n", "T-SQL"),
    ],
)
@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "mysql"])
def test_another_language_is_named_and_never_taken_for_a_dialect(read, text, named, dialect):
    refusal = read.refusal({"1.sql": text}, dialect)
    assert named in refusal
    assert "--dialect" not in refusal


@pytest.mark.slow
def test_sql_from_a_later_server_gets_both_versions(read):
    dump = "-- Dumped from database version 99.1\nCREATE TABLE crew (id int) NEWLY INVENTED;"
    assert re.search(
        r"version 99\.1, and PostgreSQL \d+", read.refusal({"1.sql": dump}, "postgres")
    )
