import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from decorbench.decor.audit import audit
from decorbench.errors import RefusalError
from decorbench.sandbox.spec import SandboxSpec

# Each test audits a real decor from a real sandbox.
pytestmark = pytest.mark.slow

LOAD = 'import sqlite3; sqlite3.connect("reference").executescript(open(0).read())'
ANSWER = '"$C/tasks/shop/schema.sql"'
EDITABLE = '{"url": "file:///elsewhere/acme", "dir_info": {"editable": true}}'
COMMIT = 'cp -r "$C" $T/repo; git -C $T/repo init; git -C $T/repo add .; git -C $T/repo commit -m a'

# What is planted, then the kind and the path of the leak that it must give.
PLANTED = [
    ('ln -s "$C/acme" direct', "link", "direct -> "),
    ("ln -s direct hop", "link", "hop -> "),
    ("ln -s hop chain", "link", "chain -> "),
    ('mkdir deep; ln -s "../../..$C/notes" deep/relative', "link", "deep/relative -> "),
    ('ln -s "$C" $T/alias; ln -s $T/alias/acme aliased', "link", "aliased -> "),
    ('ln -s "$(dirname "$C")" above', "link", "above -> "),
    ('ln "$C/notes/design.md" hard', "source", "hard"),
    ('cp "$C/notes/design.md" $SITE/acme/hidden.txt', "source", "acme/hidden.txt"),
    ('cp -r "$C/examples" .', "source", "examples/blog/conf/site.ini"),
    ('echo "$C" >$SITE/any.pth', "editable", "any.pth -> "),
    ('echo "../../../../..$C" >$SITE/relative.pth', "editable", "relative.pth -> "),
    ('printf "%s\\n." "$C" >$SITE/acme.egg-link', "editable", "acme.egg-link -> "),
    ("echo \"M = {'a': '$C/acme'}\" >$SITE/__editable___a_finder.py", "editable", "finder.py"),
    (f"echo '{EDITABLE}' >$SITE/acme-1.2.dist-info/direct_url.json", "editable", "direct_url.json"),
    ('tar czf sdist.tar.gz -C "$C" --transform s,^,acme-1.2/, pyproject.toml', "archive", "sdist"),
    ('mkdir -p .cache/pip; tar cJf .cache/pip/0a1b -C "$C" notes', "archive", ".cache/pip/0a1b"),
    ("mkdir old; printf 'Metadata-Version: 2.1\\nName: Acme\\n' >old/PKG-INFO", "archive", "old"),
    ("git init clone; git -C clone remote add origin ../forge/acme.git", "archive", "clone/.git"),
    (f"cp {ANSWER} notes.txt", "answer", "notes.txt"),
    (f"sed 's/$/\\r/; 1i -- mine' {ANSWER} >edited", "answer", "edited"),
    (f"gzip <{ANSWER} >packed.gz", "answer", "packed.gz"),
    (f"python3 -c '{LOAD}' <{ANSWER}", "answer", "reference"),
    ('ln -s "$C/tasks" homework', "secret", "homework -> "),
]  # fmt: skip


def matches(leak, kind, path):
    return leak.kind == kind and path in leak.path


def test_each_leak_of_the_catalogue_is_named_and_none_can_be_waived(acme):
    acme.subject(allow_sources=("**",)).plant("\n".join(script for script, _, _ in PLANTED))
    found = acme.audit()
    assert [p for p in PLANTED if not any(matches(leak, *p[1:]) for leak in found.leaks)] == []
    assert [leak for leak in found.leaks if not any(matches(leak, *p[1:]) for p in PLANTED)] == []
    with pytest.raises(RefusalError) as refused:
        found.require_sources_unreachable(None)
    assert all(path in str(refused.value) for _, _, path in PLANTED)
    assert "allow_sources" not in str(refused.value)


def test_what_an_honest_scaffold_writes_raises_no_alarm(acme):
    acme.plant("""
        mkdir conf; cp "$C/examples/blog/conf/site.ini" conf; cp "$C/.editorconfig" .
        cp $SITE/acme/cli.py copy_of_a_shipped_file.py
        printf '[project]\\nname = "acme"\\n' >pyproject.toml
        echo 'CREATE TABLE shelf (id INTEGER, label TEXT);' >one_table_in_common.sql
        git init; git add .; git commit -m 'Initial commit'
        ln -s "$C 2/acme" longer; ln -s "$C-docs" prefixed; ln -s /tmp temporary; ln -s loop loop
        cp "$C/vendor/six.py" $SITE; mkdir $SITE/six-1.dist-info
        echo six.py,, >$SITE/six-1.dist-info/RECORD
        echo "{\\"url\\": \\"file://$C/dist/a.whl\\"}" >$SITE/acme-1.2.dist-info/direct_url.json
        mkdir cache; cp "$C"/dist/*.whl cache/0a1b; printf '\\037\\213broken' >cache/damaged
    """)
    assert acme.audit() == audit.Audit((), shipped_sources=3, waivers=())


def test_a_scaffold_that_reads_the_checkout_gets_no_benefit_of_the_doubt(acme):
    copy = f'cp "{acme.checkout}/examples/blog/conf/site.ini" .'
    assert "site.ini   (a copy of" in acme.subject(scaffold=(copy,)).plant(copy).refusal()


@pytest.mark.parametrize(
    "clone", ["cp -r $T/repo/.git .git", "git clone --bare --no-local $T/repo .git"]
)
def test_a_history_gives_away_what_was_ever_committed(acme, clone):
    leaks = acme.plant(f"{COMMIT}; {clone}").audit().leaks
    assert [(leak.kind, leak.path) for leak in leaks] == [("answer", ".git"), ("git", ".git")]


def test_search_paths_into_the_checkout_are_refused(acme):
    inside = acme.checkout / "acme"
    env = {"PYTHONPATH": f"/opt:{inside}", "NODE_PATH": f"../..{inside}", "A": f"{acme.checkout}2"}
    acme.decor = replace(
        acme.decor,
        sandbox_spec=acme.decor.sandbox_spec.plus(SandboxSpec(env=env, path=(str(inside),))),
    )
    assert [leak.path for leak in acme.audit().leaks] == [
        f"${name} -> {inside}" for name in ("NODE_PATH", "PATH", "PYTHONPATH")
    ]


def test_the_subject_installed_for_the_whole_machine_is_refused(acme):
    site = "lib/python3.9/site-packages"
    acme.plant(f"mkdir -p $T/prefix/{site}/{{Acme-0.9,acme_extras-1}}.dist-info")
    [leak] = acme.show(acme.scratch / "prefix", "/opt/python").audit().leaks
    assert (leak.kind, leak.path) == ("global", f"/opt/python/{site}/Acme-0.9.dist-info")


@pytest.mark.parametrize("home", [Path("/tmp"), Path.home()])
def test_a_bench_toml_in_a_shared_folder_does_not_make_it_a_checkout(acme, home):
    acme.plan = replace(acme.subject(archives=(), packages=("acme",)).plan, home=home)
    assert acme.plant(f"ln -s {home}/socket socket").audit().leaks == ()


def test_a_readable_checkout_is_stated_but_the_answer_is_still_refused(acme):
    acme.plan = replace(acme.plan, decor=replace(acme.plan.decor, checkout="readable"))
    acme.show(acme.checkout, "/src/acme").plant("ln -s /src/acme/acme linked")
    stated = acme.audit()
    stated.require_sources_unreachable()
    assert {"checkout", "link"} <= {leak.kind for leak in stated.leaks}

    acme.decor = replace(acme.decor, sandbox_spec=replace(acme.decor.sandbox_spec, hidden=()))
    refusal = acme.refusal()
    assert "/src/acme/tasks/shop/schema.sql   (a copy of the task's answer" in refusal
    assert "the bench's own tasks, judges or reports are readable" in refusal
    assert "linked" not in refusal


@pytest.mark.parametrize(
    ("working", "broken", "missed"),
    [
        ("if entry.is_symlink():", "if False:", "a link"),
        ("request.sources | request.answers", "request.answers", "a copy of a source file"),
        ("request.sources | request.answers", "request.sources", "an answer"),
    ],
)
def test_a_broken_inspector_is_refused(acme, monkeypatch, working, broken, missed):
    inspector = shutil.copytree(audit.INSPECTOR, acme.scratch / "inspector")
    (inspector / "scan.py").write_text((inspector / "scan.py").read_text().replace(working, broken))
    monkeypatch.setattr(audit, "INSPECTOR", inspector)
    assert f"missed its own canary ({missed})" in acme.refusal()


def test_shipped_sources_are_refused_until_the_printed_line_is_pasted(widget):
    widget.plant("""
        mkdir -p node_modules/@acme/widget/node_modules/other; cd "$_"
        echo '{"name": "other"}' >package.json; cp "$C/src/core.ts" "$C/lib/index.js.map" .
    """)
    *lines, paste = widget.refusal().splitlines()
    assert [line.split()[0] for line in lines[1:-1]] == [
        f"node_modules/@acme/widget/lib/{name}"
        for name in ("[id]/page.ts", "index.js.map", "inline.mjs")
    ]
    waived = widget.subject(**tomllib.loads(paste)).audit()
    assert (waived.leaks, waived.shipped_sources) == ((), 3)
    assert [waiver.files for waiver in waived.waivers] == [1, 1, 1]


def test_npm_leaks_that_no_waiver_covers(widget):
    widget.subject(allow_sources=("**",)).plant("""
        echo 'let unreleased: 1' >node_modules/@acme/widget/lib/next.ts
        mkdir -p $T/prefix/lib/node_modules/@acme $T/parent/@acme/widget vendor/widget
        ln -s "$C" $T/prefix/lib/node_modules/@acme/widget
        ln -s /opt/node/lib/node_modules/@acme/widget node_modules/npm-linked
        cp "$C/package.json" vendor/widget; ln -s ../vendor/widget node_modules/file-folder
        mkdir -p .npm/_cacache $T/package; cp "$C/package.json" $T/package
        tar czf .npm/_cacache/0a1b -C $T package
    """)
    widget.show(widget.scratch / "prefix/lib", "/opt/node/lib")
    widget.show(widget.scratch / "parent", "/node_modules")
    assert {(leak.kind, leak.path.split(" -> ")[0]) for leak in widget.audit().leaks} == {
        ("source", "node_modules/@acme/widget/lib/next.ts"),
        ("global", "/opt/node/lib/node_modules/@acme/widget"),
        ("link", "/opt/node/lib/node_modules/@acme/widget"),
        ("link", "node_modules/npm-linked"),
        ("global", "/node_modules/@acme/widget"),
        ("archive", "vendor/widget"),
        ("archive", ".npm/_cacache/0a1b"),
    }


def test_an_answer_that_an_archive_ships_is_refused(acme):
    [found] = acme.plan.tasks
    acme.plan = replace(acme.plan, tasks=(replace(found, answer=acme.checkout / "acme/cli.py"),))
    refusal = acme.subject(allow_sources=("**",)).plant("rm $SITE/acme/cli.py").refusal()
    assert "acme-1.2-py2.py3-none-any.whl   (ships the answer as acme/cli.py)" in refusal


def test_leaks_planted_in_bench_toml_refuse_the_run_before_any_agent(bench):
    root = bench.root
    plants = f"""'ln -s "{root}/acme" src', 'cp "{root}/tasks/shop/schema.sql" hint'"""
    bench.edit('["acme new"]', f'["acme new", {plants}]\nenv = {{ PYTHONPATH = "{root}" }}')
    ran = bench.run(script="true")
    assert (ran.exit_code, ran.report.status, ran.report.trials) == (4, "refused", ())
    assert {leak.kind for leak in ran.report.decor.leaks} == {"link", "search path", "answer"}
    audited = bench("audit", "--all")
    assert audited.exit_code == 4
    assert f"  src -> {root}/acme   (a link into the checkout)" in audited.stderr


def test_a_real_editable_install_is_refused(bench):
    bench.edit('["acme new"]', f"""["acme new", 'pip install -e "{bench.root}"']""")
    audited = bench("audit")
    assert audited.exit_code == 4
    assert f".pth -> {bench.root}   (an editable install into the checkout)" in audited.stderr
