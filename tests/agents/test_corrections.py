"""The paced loop's check. The model is a scripted endpoint, and the app and its builds are real."""

import pytest

from decorbench.ledger.summaries import CheckedSteps

ITEM = "acme make entity item id:int title:string note:text"
SHELF = "acme make entity shelf id:int label:text"
RIGHT_ITEM = (
    'CREATE TABLE "item" (\n  "id" INTEGER,\n  "title" VARCHAR(255) NOT NULL,\n  "note" TEXT\n);'
)
FINISHED_ITEM = "acme make entity item id:int title:string:required note:text"
FILE = "tables/item.sql"
#: The replies that are not in a code block.
PLAIN = (FILE, "index.txt", "models/item", "Yes", "No")


def block(text):
    return f"```\n{text}\n```"


@pytest.fixture
def paced(bench, endpoint):
    def run(*replies, flags=()):
        endpoint.replies = [r if r in PLAIN else block(r) for r in replies]
        ran = bench.run("--model", "openai:m", "--harness", "pacing", *flags)
        assert endpoint.replies == []
        assert len(endpoint.requests) == len(replies)
        return ran

    return run


def test_a_rewrite_that_helps_is_a_correction_and_the_report_says_the_check_was_on(
    paced, bench, endpoint
):
    ran = paced(ITEM, FILE, RIGHT_ITEM, SHELF)
    trial = ran.trial
    assert (trial.finished, trial.manual.corrections, trial.manual.lines) == (True, 1, 1)
    assert trial.checked_steps == CheckedSteps(2, 0, 1, 1)
    assert "VARCHAR(255)" in endpoint.last_message(2)
    assert "VARCHAR(255)" not in endpoint.last_message(1), "the file is chosen by its name"
    assert "- The column title is nullable. It must be NOT NULL." in endpoint.last_message(2)
    assert "index.txt" not in str(endpoint.requests[2])
    assert "acme" not in "".join(map(endpoint.last_message, range(4)))
    assert "Kept 1 of 1 rewrite" in " ".join(ran.stdout.split())
    replayed = bench.trial((ran.folder / "trials/shop-1/replay.sh").read_text())
    assert (replayed.manual, replayed.checked_steps) == (trial.manual, None)


@pytest.mark.parametrize(
    ("rewrite", "outcome"),
    [
        ("CREATE TABLE (", "the app no longer builds: undone"),
        ("CREATE TABLE item (id INTEGER);", "further from the task: undone"),
    ],
)
def test_a_harmful_rewrite_is_undone_and_recorded_and_is_no_correction(rewrite, outcome, paced):
    trial = paced(ITEM, FILE, rewrite, rewrite, SHELF).trial
    assert (trial.manual.corrections, trial.right_name.columns) == (0, 5)
    assert trial.checked_steps == CheckedSteps(2, 0, 2, 0)
    assert [step.outcome for step in trial.timeline if step.kind == "check"].count(outcome) == 2
    assert not trial.broken


def test_a_file_that_changes_nothing_gives_way_to_another(paced):
    trial = paced(ITEM, "index.txt", "# more", "No", RIGHT_ITEM, SHELF).trial
    assert (trial.finished, trial.manual.corrections) == (True, 1)


def test_an_input_is_corrected_and_generated_again_at_no_cost_in_corrections(paced):
    first = "mkdir models; echo id:int title:string note:text >models/item; acme make all"
    fixed = "id:int title:string:required note:text"
    trial = paced(first, "models/item", fixed, "Yes", "acme make all", SHELF).trial
    assert (trial.finished, trial.manual.corrections, trial.generator_calls.ok) == (True, 0, 3)


@pytest.mark.parametrize(
    "harm",
    [
        "echo 'CREATE (' >tables/a.sql",
        "echo junk >>settings.ini; rm -r tables; false",
        "mkdir models; echo x:y >models/x; acme migrate; acme make all",
        'rm -r "$(dirname "$(python -c "import acme; print(acme.__file__)")")"; false',
    ],
)
def test_a_harmful_command_spoils_no_later_one(harm, paced, bench, endpoint):
    # `acme migrate` fails on a database that it has already built.
    ran = paced(harm, f"{FINISHED_ITEM} && acme migrate", SHELF)
    assert "put back" in endpoint.last_message(1)
    trial = ran.trial
    assert (trial.finished, trial.manual.lines, trial.manual.input_lines) == (True, 0, 0)
    assert trial.from_generators.facts == trial.from_generators.of_facts
    assert trial.checked_steps == CheckedSteps(3, 1, 0, 0)
    assert not trial.caveats
    assert bench.trial((ran.folder / "trials/shop-1/replay.sh").read_text()).finished


def test_the_database_goes_back_to_the_last_step_that_was_kept(paced):
    query = 'psql "$DATABASE_URL" -c'
    trial = paced(
        f"{FINISHED_ITEM}; acme migrate",
        f"{query} 'DROP TABLE item'; rm {FILE}",
        f"{query} 'TABLE item' && {SHELF}",
        flags=("--database", "postgres"),
    ).trial
    assert trial.finished


def test_an_undone_call_that_breaks_the_app_is_the_first_to_do(paced, bench):
    breaking = "acme make entity item id:int id:int"
    ran = paced(breaking, breaking, SHELF)
    assert (ran.trial.generator_calls.ok, ran.trial.right_name.tables) == (3, 1)
    todo, missing = ran.report.todo
    assert (todo.feature, todo.cause) == ("broken_app", "generator")
    assert (missing.feature, missing.basis) == ("table_name", "broke the app")
    assert "duplicate column" in todo.error
    assert "same numbers" in bench("replay", ran.folder / "trials/shop-1").stdout
    again = bench.trial((ran.folder / "trials/shop-1/replay.sh").read_text())
    assert (again.generator_calls, again.right_name.tables) == (ran.trial.generator_calls, 1)


def test_a_call_is_not_blamed_for_an_edit_in_the_same_command(paced):
    breaking = f"{ITEM}; echo '(' >>{FILE}"
    ran = paced(breaking, breaking, SHELF)
    assert (ran.trial.checked_steps.commands_undone, ran.trial.broken) == (2, ())


def test_a_table_may_take_two_commands(paced, endpoint):
    stub = "mkdir models; echo id:int title:string:required note:text >models/item"
    assert paced(stub, "wrong", "acme make all", SHELF).trial.finished
    assert "lacks this table" in endpoint.last_message(1)


def test_commands_that_never_gave_their_table_spoil_no_later_one(paced):
    quietly_wrong = "mkdir models; echo id:nonsense >models/item; acme make all; true"
    shelf = "mkdir -p models; echo id:int label:text >models/shelf; acme make all"
    ran = paced(quietly_wrong, "true", "true", shelf)
    assert (ran.trial.right_name.tables, ran.trial.manual.input_lines) == (1, 1)
    assert [todo.cause for todo in ran.report.todo] == ["unknown"]


def test_only_a_few_differences_are_shown_at_once_and_the_rest_come_next(paced, endpoint):
    wide = f"{ITEM} a:int b:int c:int d:int"
    paced(wide, FILE, "(", "(", SHELF)
    first, second = (endpoint.last_message(n) for n in (2, 3))
    assert (first.count("\n- "), second.count("\n- ")) == (4, 4)
    assert ("NOT NULL" in first, "NOT NULL" in second) == (False, True)


def test_a_task_with_its_own_prompt_is_never_told_the_differences(paced, bench):
    (bench.root / "tasks/shop/prompt.md").write_text("Add a table of items.")
    ran = paced(ITEM, "No")
    assert ran.trial.checked_steps is None


def test_a_second_try_is_given_the_table_again_and_the_output_of_a_quiet_failure(paced, endpoint):
    paced("touch notes; echo no such folder", FINISHED_ITEM, SHELF)
    told = endpoint.last_message(1)
    assert told.index("no such folder") < told.index("lacks this table") < told.index("TABLE item")


def test_a_folder_whose_rewrite_changed_a_table_is_not_asked_for_again(paced):
    shelf = 'CREATE TABLE "shelf" (\n  "id" INTEGER,\n  "label" TEXT\n);'
    assert paced(ITEM, FILE, RIGHT_ITEM, f"{SHELF} spare:int", shelf).trial.finished


def test_a_rewrite_that_changes_the_table_to_no_avail_is_not_said_to_change_nothing(
    paced, endpoint
):
    no_better = RIGHT_ITEM.replace('"note" TEXT', '"note" TEXT NOT NULL')
    assert paced(ITEM, FILE, no_better, RIGHT_ITEM, SHELF).trial.finished
    assert "in the same way" not in str(endpoint.requests)
