import pytest

from decorbench.databases.registry import DATABASES
from decorbench.schema.change.history import read_history

pytestmark = pytest.mark.slow

STEPS = {
    "CREATE TABLE boat (id int PRIMARY KEY, name varchar(9), old int)": {"new table": ["boat"]},
    "INSERT INTO boat VALUES (1, 'a', 2)": {},
    "ALTER TABLE boat RENAME COLUMN name TO title": {"rename": ["boat.name to title"]},
    "ALTER TABLE boat ADD crew int NOT NULL DEFAULT 0": {"new NOT NULL column": ["boat.crew"]},
    "ALTER TABLE boat DROP COLUMN old": {"dropped column": ["boat.old"]},
    "CREATE UNIQUE INDEX one ON boat (title)": {"new unique constraint": ["boat.title"]},
    "ALTER TABLE boat RENAME TO ship": {"renamed table": ["boat to ship"]},
    "DROP TABLE ship": {"dropped table": ["ship"]},
}


@pytest.mark.parametrize("database", DATABASES)
def test_each_step_is_listed_by_its_kind_of_change(tmp_path, database):
    for number, sql in enumerate(STEPS):
        (tmp_path / f"{number}_step").mkdir()
        (tmp_path / f"{number}_step/migration.sql").write_text(sql)
    history = read_history(tmp_path, DATABASES[database])
    assert [step.kinds for step in history] == list(STEPS.values())
    assert (history[1].name, history[1].why_no_task) == ("1_step", "changes only data")
    assert [step.why_no_task for step in history[2:]] == [None] * 6
