"""A framework in a language that the bench has no file for: a C program, built with make."""

import shutil
import subprocess
from dataclasses import astuple

import pytest

from decorbench.errors import InputError
from decorbench.plan.project import Project
from decorbench.sandbox.toolchain import find_program

SOURCE = r"""
#include <stdio.h>
int main(int count, char **words) {
  if (count < 4) return puts("usage: mason table NAME COLUMNS") < 0;
  char path[200];
  snprintf(path, sizeof path, "%s.sql", words[2]);
  return fprintf(fopen(path, "w"), "CREATE TABLE %s (\n%s\n);\n", words[2], words[3]) < 0;
}
"""
PACK = 'pack = ["make", "tar -czf $ARCHIVES/mason.tar.gz bin"]'
INSTALL = 'install = ["tar -xzf $ARCHIVES/mason.tar.gz -C $PREFIX"]'
CONFIG = f"""\
version = 1
[subject]
name = "mason"
ecosystem = "custom"
source = "."
{PACK}
{INSTALL}
scaffold = ["true"]
materialise = ["cat /dev/null $(ls *.sql 2>/dev/null) | mariadb app"]
databases = ["mysql"]
generators = [{{ name = "table", program = "mason", args = ["table"] }}]
[run]
tasks = ["shop"]
"""
WORK = """
mason table item 'id int, title varchar(255), note text'
$PREFIX/bin/mason table shelf 'id int, label text'
sed -i 's/varchar(255)/varchar(80) NOT NULL/' item.sql
"""


@pytest.fixture
def mason(bench):
    for child in bench.root.iterdir():
        if child.name != "tasks":
            shutil.rmtree(child) if child.is_dir() else child.unlink()
    (bench.root / "main.c").write_text(SOURCE)
    (bench.root / "Makefile").write_text("bin/mason: main.c\n\tmkdir -p bin && cc -o $@ $<\n")
    (bench.root / "bench.toml").write_text(CONFIG)
    return bench


@pytest.fixture(autouse=True)
def programs_are_looked_up_again():
    find_program.cache_clear()
    yield
    find_program.cache_clear()


def refusal(bench, *args):
    ran = bench.run(*args, script=WORK)
    assert ran.exit_code in (2, 3, 4)
    trials = ran.report.trials if (ran.folder / "report.json").exists() else ()
    assert all(trial.status == "not_judgeable" for trial in trials)
    return " ".join((ran.stdout + ran.stderr).split())


@pytest.mark.parametrize(
    ("script", "is_judged"),
    [
        ("for t in a b; do source gen table $t; done", False),
        ("""bash -c '. "$(command -v gen)" table a'""", False),
        ('g=$(command -v gen)\nsource "${g}" table a', False),
        ('g=gen; $g table a; echo . gen; n=/dev/null; source "$n" gen', True),
    ],
)
def test_a_generator_that_is_sourced_does_not_pass_for_work_by_hand(mason, script, is_judged):
    (mason.root / "Makefile").write_text("bin/gen: gen\n\tinstall -D $< $@\n")
    (mason.root / "gen").write_text('#!/bin/bash\necho "CREATE TABLE $2 (id int);" >$2.sql\n')
    mason.edit('program = "mason"', 'program = "gen"')
    [trial] = mason.run(script=script).report.trials
    assert (trial.status == "judged", "`source`" not in (trial.cause or "")) == (is_judged,) * 2


def test_the_doctor_names_a_generator_that_the_help_lists_only_inside_an_app(mason):
    (mason.root / "Makefile").write_text("bin/gen: gen\n\tinstall -D $< $@\n")
    listed = "Commands:\\n  table  Create a table\\n  new  Write a page\\n  serve  Serve\\n"
    (mason.root / "gen").write_text(f'#!/bin/bash\nprintf "{listed}"\n')
    mason.edit('program = "mason"', 'program = "gen"')
    assert "the help also lists `gen new`. Declare" in mason("doctor").stdout


def test_a_compiled_generator_is_counted_and_judged_on_mysql(mason):
    trial = mason.trial(WORK)
    assert trial.finished
    assert astuple(trial.generator_calls) == (2, 0, 0, 0)
    assert (trial.manual.corrections, trial.manual.corrected_lines) == (1, 1)
    assert 0 < trial.from_generators.facts < trial.from_generators.of_facts


def test_an_authors_own_file_gives_the_defaults_and_is_part_of_the_fingerprint(mason):
    file = mason.root / "decors/ecosystems/clang.toml"
    file.parent.mkdir(parents=True)
    text = f'# Ours\n\nversion = 1\n{PACK}\n{INSTALL}\nlocks = ["*.pinned"]\n'
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    mason.edit(f'"custom"\nsource = "."\n{PACK}\n{INSTALL}', '"Clang"\nsource = "."')
    first = mason.run(script=f"{WORK}\necho 1 >deps.pinned")
    assert (first.trial.finished, first.trial.manual.handwritten_lines) == (True, 0)

    file.write_text(text.replace("*.pinned", "*.other"))
    second = mason.run(script=f"{WORK}\necho 1 >deps.pinned")
    assert second.trial.manual.handwritten_lines == 1
    assert first.report.fingerprint.subject != second.report.fingerprint.subject


def test_packages_in_the_apps_own_folder_are_dependencies_and_outlast_each_build(mason):
    mason.edit('["true"]', "[\"mkdir vendor && echo 'mariadb app' >vendor/client\"]")
    mason.edit("| mariadb app", '| bash -c \\"$(cat vendor/client)\\"')
    trial = mason.trial(f"{WORK}\necho false >vendor/client")
    assert trial.finished
    assert {edit.path for edit in trial.edits} == {"item.sql", "installed/app/vendor/client"}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (', "tar -czf $ARCHIVES/mason.tar.gz bin"', "", "nothing in $ARCHIVES: $ make Let `pack`"),
        ("tar -xzf $ARCHIVES/mason.tar.gz -C", "cp main.c", "with the checkout hidden"),
        ("tar -xzf $ARCHIVES/mason.tar.gz -C", "cp 'ROOT/main.c'", "with the checkout hidden"),
        ("tar -xzf $ARCHIVES/mason.tar.gz -C", "true", "`install` wrote nothing"),
        ("scaffold", 'toolchain = ["no-such-compiler"]\nscaffold', "needs no-such-compiler"),
        ('"custom"', '"elixir"', "write decors/ecosystems/elixir.toml"),
        (INSTALL, "", "bench.toml:4: subject.ecosystem: add `install`"),
        (PACK, "", "bench.toml:5: subject.source: add `pack`"),
        ('source = "."', 'packages = ["mason"]', "custom has no `fetch`"),
        ("scaffold", 'requires = ["zlib"]\nscaffold', "It gets them in $REQUIRES"),
        ("args =", 'function = "a:b", args =', "only a program's calls can be counted"),
        ('"custom"', '"python"', "python installs by itself"),
    ],
)
def test_what_cannot_work_is_refused_with_the_next_step(mason, old, new, said):
    mason.edit(old, new.replace("ROOT", str(mason.root)))
    assert said in refusal(mason)


def test_a_linked_decor_needs_commands_that_link(mason):
    assert "custom has no `link`" in refusal(mason, "--decor", "linked")


@pytest.mark.parametrize(
    ("plant", "said"),
    [
        ("cp 'ROOT/main.c' $PREFIX/kept", "/decor/prefix/kept (a copy of the checkout's main.c"),
        ("mkdir vendor; cp 'ROOT/main.c' vendor/a.txt", "vendor/a.txt (a copy of the checkout's"),
        ("ln -s 'ROOT' $PREFIX/src", "(a link into the checkout)"),
        (
            "tar -C 'ROOT' -cJf a.xz main.c; tar -czf b.tgz a.xz; tar -cf c.gem b.tgz; rm a.* b.*",
            "c.gem (an archive that holds the checkout's main.c",
        ),
    ],
)
def test_the_audit_finds_a_source_by_its_content_or_a_link(mason, plant, said):
    mason.edit('["true"]', f'["{plant}"]'.replace("ROOT", str(mason.root)))
    assert said in refusal(mason)


def test_the_same_licence_among_third_parties_packages_is_no_leak(mason):
    (mason.root / "LICENSE").write_text("Anyone may use this. " * 20)
    mason.edit('["true"]', f"[\"cp '{mason.root}/LICENSE' $PREFIX\"]")
    assert mason("audit").exit_code == 0


@pytest.mark.parametrize("manager", [None, "rbenv"])
def test_an_interpreter_outside_usr_is_found_and_shown_read_only(
    mason, tmp_path, monkeypatch, manager
):
    prefix = tmp_path / ".rbenv/versions/9"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "credentials").write_text("a token")
    shutil.copy(shutil.which("perl"), prefix / "bin/pearl")
    folder = prefix / "bin"
    if manager:
        for name, text in {"shims/pearl": "exit 9", "bin/rbenv": f"echo {folder}/$2"}.items():
            (file := tmp_path / ".rbenv" / name).parent.mkdir()
            file.write_text(f"#!/bin/sh\n{text}\n")
            file.chmod(0o755)
        folder = tmp_path / ".rbenv/shims"
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    (mason.root / "mason").write_text(
        '#!/usr/bin/env pearl\nopen my $f, ">", "$ARGV[1].sql" if $ARGV[2];\n'
        'print $f "CREATE TABLE $ARGV[1] ($ARGV[2]);\\n";\n'
    )
    mason.edit('"make"', '"install -D mason bin/mason"')
    ran = mason.run(script=f"{WORK}\ncat {prefix}/credentials; touch {prefix}/bin/new")
    assert (ran.trial.finished, astuple(ran.trial.generator_calls)) == (True, (2, 0, 0, 0))
    [log] = ran.folder.glob("trials/*/events.jsonl")
    assert "a token" not in log.read_text()
    assert "Read-only file system" in log.read_text()


def test_a_script_is_counted_when_its_interpreter_is_a_script_too(mason):
    (mason.root / "potion").write_text('#!/bin/sh\nshift\necho "CREATE TABLE $2 ($3);" >"$2.sql"\n')
    (mason.root / "mason").write_text("#!/usr/bin/env potion\n")
    mason.edit('"make"', '"install -Dt bin mason potion"')
    assert astuple(mason.trial(WORK).generator_calls) == (2, 0, 0, 0)


@pytest.mark.quick
def test_init_writes_an_outline_for_a_checkout_that_it_does_not_know(mason):
    (mason.root / "bench.toml").unlink()
    subprocess.run(["git", "init", "-q"], check=True)
    ran = mason("init")
    assert "ecosystem  custom" in ran.stdout
    with pytest.raises(InputError, match=r"subject\.TODO_pack: fill this in"):
        Project.open(None)
    assert 'TODO_install = ""  # ["tar -xzf' in mason("doctor").stdout
