from dataclasses import astuple

PACKAGE = "$(echo $VIRTUAL_ENV/lib/*/site-packages/acme)"
#: The app builds only if it finds the client as the generator wrote it.
NEEDS_CLIENT = (
    """["python -c 'from acme.client import TABLE; assert TABLE == \\"a\\"'", "acme migrate"]"""
)


def test_a_generator_that_writes_only_among_the_dependencies_made_a_good_call(bench):
    trial = bench.trial("acme make entity a --client; acme make entity a --client")
    assert (astuple(trial.generator_calls), trial.manual.corrections) == ((2, 0, 0, 0), 0)


def test_a_write_there_is_seen_after_quiet_calls_and_in_a_folder_that_is_new(bench):
    ran = bench.run(
        script=f"""
        acme make entity a; acme make entity b
        mkdir {PACKAGE}/new; acme make entity c
        echo 'mine = 1' > {PACKAGE}/new/patch.py; acme make entity d; rm -r {PACKAGE}/new
        acme make entity e --client
    """
    )
    assert astuple(ran.trial.generator_calls) == (5, 0, 0, 0)
    assert [edit.path.rpartition("/")[2] for edit in ran.trial.edits] == ["patch.py"]


def test_scores_keep_what_good_calls_wrote_there_and_no_edit(bench):
    bench.edit('["acme migrate"]', NEEDS_CLIENT)
    trial = bench.trial(f"""
        acme make entity a --client
        {bench.RIGHT}
        echo 'TABLE = "mine"' > {PACKAGE}/client.py
        echo 'raise SystemExit(1)' > {PACKAGE}/__init__.py; rm {PACKAGE}/cli.py
    """)
    assert (trial.finished, trial.from_generators.facts) == (True, 13)
    assert [edit.path.rpartition("/")[2] for edit in trial.edits] == [
        "item.sql",
        "__init__.py",
        "client.py",
    ]
    assert trial.edits[-1].removed == ("TABLE = 'a'",)


def test_a_patch_that_a_generator_ran_under_counts_though_it_was_undone(bench):
    trial = bench.trial(f"""
        sed -i.orig 's/VARCHAR(255)/& NOT NULL/' {PACKAGE}/cli.py; mv {PACKAGE}/cli.py.orig /tmp
        acme make entity item id:int title:string note:text
        mv /tmp/cli.py.orig {PACKAGE}/cli.py
    """)
    assert astuple(trial.manual) == (1, 0, 1, 0)
    assert "nullability" in [gap.feature for gap in trial.gaps]
