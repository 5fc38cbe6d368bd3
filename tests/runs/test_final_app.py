import subprocess
import sys


def test_shell_from_opens_the_app_as_it_ended_even_after_the_subject_changed(bench):
    ran = bench.run(script=bench.RIGHT)
    before = {path: path.stat().st_mtime_ns for path in ran.folder.rglob("*")}
    next(bench.root.glob("dist/*.whl")).write_text("no longer an archive")
    opened = subprocess.run(
        [sys.executable, "-m", "decorbench", "shell", "--from", ran.folder / "trials/shop-1"],
        input="cat tables/item.sql; acme migrate && echo migrated; rm -r tables",
        text=True,
        capture_output=True,
    )
    assert opened.returncode == 0, opened.stderr
    assert ("VARCHAR(80) NOT NULL" in opened.stdout, "migrated" in opened.stdout) == (True, True)
    assert {path: path.stat().st_mtime_ns for path in ran.folder.rglob("*")} == before
