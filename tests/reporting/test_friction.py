import subprocess
from dataclasses import replace

import pytest

from decorbench.ledger.events import CallEnded, CallStarted, CommandEnded, CommandStarted
from decorbench.ledger.summaries import Call
from decorbench.scoring.friction import find_friction, friction_log


def failure(output, *args):
    events = [
        CallStarted(1, "generator", "g", args, False, None),
        CallEnded(1, 1, "", False, False),
    ]
    call = Call(1, "generator", "g", args, "failed", 1, output, False)
    return find_friction(events, [call], {"Album", "Track"})


def test_each_event_has_its_error_and_what_came_next(imperfect_run):
    stumbles = imperfect_run.trial.friction.stumbles
    assert [(s.kind, s.generator) for s in stumbles[:7]] == [
        ("help", False),
        ("failed", False),
        ("failed", True),
        ("failed", True),
        ("empty", True),
        ("empty", True),
        ("repeat", True),
    ]
    assert (stumbles[2].typed, stumbles[2].said, stumbles[2].then) == (
        "make entity item title:varchar",
        "unknown type 'varchar'",
        "acme make entity item note:blob",
    )
    assert imperfect_run.trial.generator_calls.help == 0


def test_the_same_words_to_another_program_are_no_repeat():
    calls = [Call(n, "generator", f"g{n}", ("make",), "ok", 0, "", False) for n in (1, 2)]
    events = [CallEnded(call.id, 0, "", True, False) for call in calls]
    assert find_friction(events, calls, ()).stumbles == ()


def test_the_same_error_is_listed_once_across_trials(imperfect_run):
    log = friction_log([imperfect_run.trial, replace(imperfect_run.trial, number=2)])
    assert log.groups[0].headline == "a generator call failed, 4 times in 2 of 2 trials"
    assert log.notes == ("5 turns before the first good call",)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (
            "ERROR: Attribute 'a:int' cannot be parsed",
            "ERROR: Attribute 'b:x(1)' cannot be parsed",
            1,
        ),
        ("Album already exists (line 3)", "Track already exists (line 41)", 1),
        ("usage: g\nUnknown argument: foo", "Unknown argument: bar", 1),
        ("Error: no table\n    at run (error.js:1)\n", "Error: no table", 1),
        ("Album already exists", "Album is reserved", 0),
    ],
)
def test_names_and_numbers_do_not_make_another_error(one, other, same):
    [first], [second] = failure(one, "foo").stumbles, failure(other, "bar").stumbles
    assert (first.pattern == second.pattern) == same


@pytest.mark.parametrize(
    ("output", "said"),
    [
        (
            "INFO  setting up error plugin\nFAILED: Target database is not up to date.\nbye\n",
            "FAILED: Target database is not up to date.",
        ),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1\n    raise Error("x")\n'
            "db.Refused: no such table\n[SQL: SELECT 1]\n(Background on this error at: x)\n",
            "db.Refused: no such table",
        ),
        (
            "/app/a.js:3\n  throw new Error('no ' + 'key');\n  ^\n\nError: no key\n"
            "    at run (a.js:3)\n  missing: undefined,\n  code: 'error'\n}\n\nNode.js v20.1.0\n",
            "Error: no key",
        ),
        ("usage: g [--on-error X]\ng: error: bad name\nSee --help for help.", "g: error: bad name"),
        (
            "The command failed.\nbad name\n\nUsage\nnew NAME\nAliases\nn, create\n",
            "bad name",
        ),
        ("No app found: a\nUsage: new NAME\n  NAME is required\n", "No app found: a"),
        ("Usage: new NAME\n  NAME is required\nUnknown argument: x\n", "Unknown argument: x"),
        ("/lib/a.py:8: UserWarning: driver not found\n  run()\nno luck\n", "no luck"),
        ("working\nno luck\n", "no luck"),
        ("Usage:\n  acme make NAME\n  acme --version\n", "Usage:"),
        ("Error: use one of ['a', \n'b']\nbye", "Error: use one of ['a', 'b']"),
    ],
)
def test_friction_quotes_the_line_that_holds_the_error(output, said):
    assert failure(output).stumbles[0].said == said


def test_a_call_that_reached_no_host_is_shown_with_its_error_and_the_decors_limit(imperfect_run):
    friction = failure("Error: getaddrinfo EAI_AGAIN")
    [group] = friction_log([replace(imperfect_run.trial, friction=friction)]).groups
    assert (friction.turns, friction.turns_before_good_call) == (None, None)
    assert "(the decor has no network)" in group.headline
    assert group.cases[0][1].said == "Error: getaddrinfo EAI_AGAIN"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("acme make entity a id:int KEY (id)", "syntax error near unexpected token `('"),
        ("acme make entity 'a", "unexpected EOF while looking for matching `''"),
        ("acmee make entity a", "acmee: command not found"),
    ],
)
def test_a_command_that_the_shell_cannot_start_is_friction_and_no_call(
    command, said, imperfect_run
):
    ran = subprocess.run(["bash", "-c", command], capture_output=True, text=True, env={})
    events = [CommandStarted(command), CommandEnded("exited", ran.returncode, ran.stderr)]
    friction = find_friction(events, [], ())
    [group] = friction_log([replace(imperfect_run.trial, friction=friction)]).groups
    assert group.headline == "the shell could not run a command, 1 time"
    assert (group.first.typed, group.first.said) == (command, said)
