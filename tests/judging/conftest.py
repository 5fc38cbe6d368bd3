from textwrap import dedent

import pytest

from decorbench.kinds.judges import load_judges


@pytest.fixture
def write_judge(tmp_path):
    """Writes judges/mine.py and its samples beside a bench.toml, and loads it."""

    def write(code, **samples):
        (tmp_path / "bench.toml").write_text("version = 1\n[run]\ntrials = 2\n")
        folder = tmp_path / "judges"
        (folder / "samples" / "mine").mkdir(parents=True, exist_ok=True)
        (folder / "mine.py").write_text("from decorbench.judging import *\n" + dedent(code))
        for name, text in samples.items():
            (folder / "samples" / "mine" / f"{name}.toml").write_text(dedent(text))
        return load_judges([folder])

    return write
