"""`tide`: a migration tool in a few lines, which applies each file of migrations/ once."""

import json
import shutil

import pytest

TIDE = """#!/usr/bin/env bash
set -e
sql() {
  case $DATABASE_URL in
    postgres*) psql -XqAt -v ON_ERROR_STOP=1 "$DATABASE_URL" -c "$1" ;;
    mysql*) mariadb -BN app -e "$1" ;;
    *) PYTHON -c 'import sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db:
    sql = sys.argv[2]
    print(*db.execute(sql) if sql.startswith("SELECT") else db.executescript(sql))
' "${DATABASE_URL#sqlite:///}" "$1" ;;
  esac
}
if [[ $1 == new && $3 ]]; then
  mkdir -p migrations
  echo "$3" >"migrations/$(ls migrations | wc -l)_$2.sql"
elif [[ $1 == migrate ]]; then
  sql 'CREATE TABLE IF NOT EXISTS tide (name text)'
  applied=$(sql 'SELECT name FROM tide')
  for file in $(ls migrations/* 2>/dev/null); do
    [[ $applied == *$file* ]] || sql "$(cat "$file"); INSERT INTO tide VALUES ('$file')"
  done
fi
"""
CONFIG = """\
[subject]
name = "tide"
ecosystem = "custom"
archives = ["tide"]
install = ["install $ARCHIVES/tide $PREFIX/bin"]
materialise = ["tide migrate"]
ignore_tables = ["tide"]
databases = ["postgres", "sqlite", "mysql"]
generators = [{ name = "migration", program = "tide", args = ["new"] }]
"""


@pytest.fixture
def tide(bench):
    from decorbench.sandbox.programs import PYTHON

    shutil.rmtree(bench.root / "tasks")
    (bench.root / "tide").write_text(TIDE.replace("PYTHON", str(PYTHON)))
    (bench.root / "bench.toml").write_text(CONFIG)

    def write_task(schema, change, setup=None, dialect="sqlite"):
        (folder := bench.root / "tasks/boat").mkdir(parents=True, exist_ok=True)
        (folder / "schema.sql").write_text(schema)
        (folder / "change.sql").write_text(change)
        commands = json.dumps([f'tide new start "{setup or schema}"'])
        (folder / "task.toml").write_text(
            'kind = "change"\nschema = "schema.sql"\nchange = "change.sql"\n'
            f'dialect = "{dialect}"\nsetup = {commands}\n'
        )

    bench.write_task = write_task
    return bench
