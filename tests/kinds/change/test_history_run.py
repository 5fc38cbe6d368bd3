"""`bench changes --run`, with a template that takes every rename for a drop and an add."""

import json

import pytest

TEMPLATE = """
{% for name, table in after.tables.items() %}
  {% set names = table.columns | map(attribute="name") | list %}
  {% if name in before.tables %}
    {% set had = before.tables[name].columns | map(attribute="name") | list %}
    {% for new in names if new not in had %}
      tide new add {{ "ALTER TABLE %s ADD %s text" | format(name, new) | quote }}
    {% endfor %}
    {% for old in had if old not in names %}
      tide new drop {{ "ALTER TABLE %s DROP %s" | format(name, old) | quote }}
    {% endfor %}
  {% else %}
    tide new start {{ "CREATE TABLE %s (%s text)" | format(name, names | join(" text, ")) | quote }}
  {% endif %}
{% endfor %}
"""
STEPS = {
    "1_start": "CREATE TABLE boat (code text, name text)",
    "2_port": "ALTER TABLE boat ADD port text",
    "3_rows": "UPDATE boat SET port = 'Volos'",
    "4_title": "ALTER TABLE boat RENAME name TO title",
    "5_crew": "ALTER TABLE boat ADD crew text; UPDATE boat SET crew = json(title)",
}


@pytest.mark.slow
def test_every_step_is_a_task_of_one_run_with_lost_rows_first(tide):
    (tide.root / "decors/subjects/tide").mkdir(parents=True)
    (tide.root / "decors/subjects/tide/reference.sh.j2").write_text(TEMPLATE)
    (tide.root / "db").mkdir()
    for name, sql in STEPS.items():
        (tide.root / f"db/{name}.sql").write_text(sql)
    command = ("changes", "db", "--dialect", "sqlite", "--run", "--out", "run")

    ran = tide(*command)

    assert ran.exit_code == 0, ran.stderr
    report = json.loads((tide.root / "run/report.json").read_text())
    finished = {trial["task"]: trial["finished"] for trial in report["trials"]}
    assert finished == {"2_port": True, "4_title": False, "5_crew": True}
    assert [trial["task"] for trial in report["trials"] if trial["had_no_rows"]] == ["5_crew"]
    assert " ".join(ran.stdout.split()).count("empty tables") == 1
    assert report["steps_left_out"].keys() == {"1_start", "3_rows"}
    assert ran.stdout.index("lost the data that boat.title") < ran.stdout.index("2_port")
    assert "<pre>ALTER TABLE boat DROP name" in (tide.root / "run/report.html").read_text()
    assert "3 of 3 trials are kept" in tide(*command, "--resume").stderr
