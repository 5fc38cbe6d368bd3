"""A subject's template, and the scripts that come before it."""

import subprocess
from dataclasses import replace

import pytest

from decorbench.errors import InputError
from decorbench.kinds.schema.loading import SchemaTask
from decorbench.plan.scripts import TEMPLATE, SubjectScripts, identifier
from decorbench.schema.prompt import Prompt
from decorbench.schema.shape import Column, Schema, Table

ODD = 'it\'s $(touch gone) `x`\n"a"'
TASK = SchemaTask(
    name="boat",
    prompt=Prompt("Add it."),
    wanted=Schema("sqlite", {ODD: Table((Column("crew", "VARCHAR(9)"),))}),
)


@pytest.fixture
def scripts(tmp_path):
    def with_files(**folders):
        for folder, files in folders.items():
            for name, text in files.items():
                (file := tmp_path / folder / "kit" / name).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text, newline="")
        return SubjectScripts((tmp_path / "own/kit", tmp_path / "shipped/kit"), "postgres")

    return with_files


def test_a_quoted_name_stays_text_in_the_shell(scripts, tmp_path):
    template = "{% for name in after.tables %}printf %s {{ name | quote }}{% endfor %}"
    script = scripts(own={TEMPLATE: template}).reference(TASK).text
    assert subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True) == ODD


def test_a_set_up_goes_from_nothing_to_the_starting_schema(scripts):
    template = "{{ before.tables | length }} {{ after.tables | length }} {{ renames | tojson }}"
    script = scripts(own={TEMPLATE: template}).setup(TASK, TASK.wanted)
    assert script.text == '0 1 {"tables": {}, "columns": {}}'


def test_a_tasks_own_script_comes_first_and_a_projects_files_before_the_shipped(scripts):
    assert scripts(shipped={TEMPLATE: "a"}).reference(TASK).text == "a"
    assert scripts(own={TEMPLATE: "b"}).reference(TASK).text == "b"
    assert scripts(shipped={"reference/boat.sh": "c"}).reference(TASK).text == "c"
    assert scripts(own={"reference/boat.sh": "d"}).reference(TASK).text == "d"


def test_a_template_that_renders_nothing_is_no_reference(scripts):
    assert scripts(own={TEMPLATE: "{# an outline #}\n"}).reference(TASK) is None


def test_a_template_may_be_saved_with_a_byte_order_mark_and_crlf(scripts):
    assert scripts(own={TEMPLATE: "\ufeffa\r\nb\r\n"}).reference(TASK).text == "a\nb\n"


@pytest.mark.parametrize(
    "fault",
    [
        "{% for %}",
        "{{ tabels }}",
        "{{ after.nothing.more }}",
        "{% for table in after.tables.values() if table.colums %}{% endfor %}",
        "{{ 1 // 0 }}",
        "{{ after | no_such_filter }}",
        "{{ after.__class__.__mro__ }}",
        "{% include '../../secret' %}",
    ],
)
def test_a_template_that_fails_names_its_line(scripts, fault):
    with pytest.raises(InputError, match=r"own/kit/reference\.sh\.j2:3: "):
        scripts(own={TEMPLATE: f"set -e\n\n{fault}\n"}).reference(TASK)


def test_different_names_give_different_identifiers():
    names = ["boat_id", "boat id", "boat__id", "boat-id", "9", "é", "", "x" * 99]
    found = [identifier(name) for name in names]
    assert found[0] == "boat_id"
    assert len(set(found)) == len(names)
    assert all(name.isidentifier() and len(name) <= 60 for name in found)


@pytest.mark.parametrize("default", ["ARRAY[]::text[]", "'{}'::text[]"])
def test_an_empty_array_is_an_empty_list_of_json_on_another_engine(scripts, default):
    tags = Column("tags", "text[]", has_default=True, default=default)
    task = SchemaTask(
        name="boat", prompt=Prompt(""), wanted=Schema("postgres", {"boat": Table((tags,))})
    )
    template = "{{ after.tables.boat.columns[0] | default_sql }}"
    assert (
        replace(scripts(own={TEMPLATE: template}), database="sqlite").reference(task).text == "'[]'"
    )
