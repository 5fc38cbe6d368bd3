import pytest

from decorbench.ecosystems.registry import new_builder, settings_of
from decorbench.errors import DecorError
from decorbench.log import verbose


@pytest.fixture
def builder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NPM_TOKEN", "dummy-token-1")
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:dummy-password@registry.invalid/")
    monkeypatch.setenv("OTHER_KEY", "dummy-unrelated")
    (tmp_path / ".npmrc").write_text("//registry.invalid/:_authToken=dummy-token-2\n")
    (tmp_path / "app").mkdir()
    return new_builder(tmp_path)


def test_credentials_reach_neither_a_message_nor_the_app(builder, tmp_path):
    command = "(cat ~/.npmrc; echo $NPM_TOKEN $PIP_INDEX_URL $OTHER_KEY) | tee kept; false"
    with pytest.raises(DecorError) as raised:
        builder.run(command, fault="It failed.")
    settings_of().remove_credentials(tmp_path / "app")
    for text in (str(raised.value), (tmp_path / "app/kept").read_text()):
        assert "registry.invalid" in text
        assert "dummy" not in text


@pytest.mark.parametrize(
    "login",
    ["me:dummy-password", "dummy", "you:dummy@dummy", "you:dummy'dummy", "u:" + "dummy" * 99],
)
def test_a_login_in_a_registry_url_never_reaches_the_log(builder, capsys, login):
    words = ["--index-url", f"https://{login}@registry.invalid/simple", "dummy-token-2"]
    with verbose():
        builder.run(["echo", *words], fault="It failed.")
        with pytest.raises(DecorError):
            builder.run(["false", *words], fault="It failed.")
    log = capsys.readouterr().err
    assert log.count("https://***@registry.invalid/simple") == 4
    assert " took " in log
    assert " failed after " in log
    assert "dummy" not in log


def test_escape_sequences_are_removed_from_the_output(builder):
    command = r"printf '\e[1;31mred\e[0m \e]0;title\aplain\r\n'"
    assert builder.run(command, fault="It failed.") == "red plain\r\n"


def test_the_users_bashrc_is_not_read(builder, tmp_path):
    """It often puts another Python or Node.js first, and the build would then install into that."""
    (tmp_path / ".bashrc").write_text("export PATH=/from-bashrc:$PATH\n")
    path = builder.plus(path=["/decor/venv/bin"]).run("echo $PATH", fault="It failed.")
    assert path.startswith("/decor/venv/bin:")
