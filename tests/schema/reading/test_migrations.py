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
        "4_plain.sql": f"-- down\n{add('d')};",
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
        ({"V2__more.java": ""}, "V2__more.java:1: this is part of the migrations"),
        ({"mysql/V1__init.sql": CREATE}, "have the same version"),
        ({"V2__b.sql": "-- +goose Down\nx;\n-- +goose Up\nDROP TABLE u;"}, "V2__b.sql:4: "),
    ],
)
def test_a_folder_that_cannot_be_applied_exactly_is_refused(read, other, message):
    assert message in read.refusal({"V1__init.sql": CREATE, **other})
