from dataclasses import astuple

SPELLINGS = [
    "acme make entity {}",
    "acme make e {}",
    "acme --quiet make --quiet entity {}",
    '"$(command -v acme)" make entity {}',
    'python "$(command -v acme)" make entity {}',
    'python -X utf8 -W ignore -u "$(command -v acme)" make entity {}',
    "python -m acme make entity {}",
    "python -Im acme make entity {}",
    "python -macme.__main__ make entity {}",
    "python $VIRTUAL_ENV/lib/*/site-packages/acme make entity {}",
    "env A=1 nice timeout 60 acme make entity {}",
    "echo {} | xargs acme make entity",
    "sh -c 'exec acme make entity {}'",
    "printf 'acme make entity {}' >/tmp/inner.sh; bash /tmp/inner.sh",
    "a=ac; b=me; $a$b 'ma'ke entity {}",
    "ln -s $(command -v acme) /tmp/linked; /tmp/linked make entity {}",
    "cp $(command -v acme) /tmp/copied; /tmp/copied make entity {}",
    "python -c \"import os; os.system('acme make entity {}')\"",
    "acme make entity {} --again",
    "acme make entity {} | cat",
    "(setsid acme make entity {} & wait)",
]


def test_every_spelling_of_a_call_counts_once(bench):
    script = "\n".join(spelling.format(f"t{n}") for n, spelling in enumerate(SPELLINGS))
    trial = bench.trial(script)
    named = [next(arg for arg in call.args if arg[1:].isdigit()) for call in trial.calls]
    assert named == [f"t{n}" for n in range(len(SPELLINGS))]
    assert astuple(trial.generator_calls) == (len(SPELLINGS), 0, 0, 0)
    assert (trial.manual.corrections, trial.caveats) == (0, ())


def test_text_that_only_mentions_a_generator_is_no_call(bench):
    trial = bench.trial("""
        echo acme make entity a
        # acme make entity a
        false && acme make entity a
        cat "$(command -v acme)" make entity a
        python -c pass "$(command -v acme)" make entity a
        bash -n "$(command -v acme)" make entity a
        printf '#!/bin/sh\\ntrue' >/tmp/acme; chmod +x /tmp/acme; /tmp/acme make entity a
        acme entity make
    """)
    assert astuple(trial.generator_calls) == (0, 0, 0, 0)


def test_a_call_is_ok_empty_failed_or_help(bench):
    trial = bench.trial("""
        for name in a b; do acme make entity $name; done
        acme make entity c --dry-run; acme make entity c --quietly
        acme make entity d x:varchar || true
        timeout -s KILL 0.4 acme make entity e --slow
        acme make entity --help; acme make entity -h; acme help make entity; acme make e -h
    """)
    assert astuple(trial.generator_calls) == (2, 1, 2, 5)
    assert "unknown type 'varchar'" in trial.calls[4].output


def test_a_help_that_crashes_is_a_failed_call_and_friction(bench):
    trial = bench.trial(
        "PYTHONPATH=/tmp; echo 1/0 >/tmp/sqlite3.py; export PYTHONPATH; acme make e -h"
    )
    assert astuple(trial.generator_calls) == (0, 0, 1, 0)
    [event] = trial.friction.stumbles
    assert (event.kind, event.said) == ("failed", "ZeroDivisionError: division by zero")


def test_a_call_that_the_agents_pipe_cut_off_says_so(bench):
    trial = bench.trial("echo yes | acme make entity a --slow --ask 2>&1 | true")
    [event] = trial.friction.stumbles
    assert "the agent's pipe closed" in event.said


def test_python_m_of_a_package_with_several_programs_is_the_generators(bench):
    trial = bench.trial("python -m acme migrate; python -m acme lock; acme-format")
    assert [call.role for call in trial.calls] == ["other", "tool", "formatter"]


def test_the_error_of_a_piped_call_is_kept(bench):
    [call] = bench.trial("acme make entity a b:c 2>&1 | tail -1").calls
    assert (call.outcome, call.output) == ("failed", "unknown type 'c'\n")


def test_a_call_survives_a_reinstall_of_the_subject(bench):
    trial = bench.trial("pip install -q --force-reinstall acme && acme make entity a")
    assert trial.generator_calls.ok == 1
    assert "dependencies were changed" in trial.caveats[0]


def test_an_edit_beside_a_running_generator_is_flagged_as_ambiguous(bench):
    trial = bench.trial("acme make entity a --slow & sleep 0.3; echo x >> settings.ini; wait")
    assert [call.ambiguous for call in trial.calls] == [True]
    assert "ambiguous" in trial.caveats[0]


def test_a_piped_answer_and_a_filter_are_not_ambiguous(bench):
    trial = bench.trial("yes yes | acme make entity a --ask 2>&1 | tail -1")
    assert [(call.outcome, call.ambiguous) for call in trial.calls] == [("ok", False)]
