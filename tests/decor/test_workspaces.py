"""A workspace's members come from the checkout, and an edit packs only what it can change."""

import re

import pytest

from decorbench import cache

pytestmark = pytest.mark.slow

FLIT = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
POETRY = '[build-system]\nrequires = ["poetry-core"]\nbuild-backend = "poetry.core.masonry.api"\n'


def flit(name, version="1.0", needs=()):
    head = f'[project]\nname = "{name}"\nversion = "{version}"\ndescription = "A test\'s"\n'
    return f"{FLIT}{head}dependencies = {list(needs)}\n"


def poetry(name, version, more=""):
    return f'{POETRY}[tool.poetry]\nname = "{name}"\nversion = "{version}"\nauthors = []\n{more}'


@pytest.fixture
def packed(monkeypatch):
    """Returns the members that were really packed since it was last asked."""
    names, build = [], cache._build_with_log

    def watched(work, heading, draft):
        names.extend(re.findall("^Packing (.+)", heading))
        build(work, heading, draft)

    monkeypatch.setattr(cache, "_build_with_log", watched)
    return lambda: sorted(names.pop() for _ in list(names))


def test_a_uv_workspace_packs_an_edited_member_and_those_that_need_it(author, packed):
    # The registry has `six`, at this very version and at higher ones.
    author.write(
        {
            "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\n',
            "libs/six/pyproject.toml": flit("six", "1.16.0"),
            "libs/six/six.py": "ORIGIN = 'ours'",
            "libs/top/pyproject.toml": flit("top", needs=["six"]),
            "libs/top/top.py": "from six import ORIGIN",
            "libs/aside/pyproject.toml": flit("aside"),
            "libs/aside/aside.py": "",
        }
    )
    author.describe("python", source=".")
    origin = "python -c 'import top; print(top.ORIGIN)'"
    assert author.in_trial(author.build(), origin).strip() == "ours"
    assert packed() == ["aside", "six", "top"]
    author.write({"libs/six/six.py": "ORIGIN = 'edited'"})
    assert author.in_trial(author.build(), origin).strip() == "edited"
    assert packed() == ["six", "top"]


def test_a_poetry_path_dependency_comes_from_the_checkout(author):
    needs = '[tool.poetry.dependencies]\nsix = { path = "libs/six", develop = true }\n'
    author.write(
        {
            "pyproject.toml": poetry("top", "1.0", needs),
            "top.py": "from six import ORIGIN",
            "libs/six/pyproject.toml": poetry("six", "1.16.0"),
            "libs/six/six.py": "ORIGIN = 'ours'",
        }
    )
    author.describe("python", source=".")
    printed = author.in_trial(author.build(), "python -c 'import top; print(top.ORIGIN)'")
    assert printed.strip() == "ours"


def test_a_node_member_is_built_on_what_a_kept_member_built(author, packed):
    def member(name, build, **more):
        scripts = {"build": build}
        return {"name": name, "version": "1.0.0", "files": ["built"], "scripts": scripts, **more}

    author.write(
        {
            "package.json": {"name": "root", "private": True, "workspaces": ["packages/*"]},
            "packages/base/package.json": member("@fx/base", "cp text built"),
            "packages/base/text": "base ",
            "packages/leaf/package.json": member(
                "@fx/leaf", "cat ../base/built text > built", dependencies={"@fx/base": "1"}
            ),
            "packages/leaf/text": "leaf",
        }
    )
    author.describe("node", source=".")
    built = "cat node_modules/@fx/leaf/built"
    author.build()
    assert packed() == ["@fx/base", "@fx/leaf"]
    author.write({"packages/leaf/text": "edited"})
    assert author.in_trial(author.build(), built) == "base edited"
    assert packed() == ["@fx/leaf"]
    author.write({"packages/base/text": "new "})
    assert author.in_trial(author.build(), built) == "new edited"
    assert packed() == ["@fx/base", "@fx/leaf"]
