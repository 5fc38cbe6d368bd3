import pytest

from decorbench.errors import InputError
from decorbench.kinds.truth.exercises import read_guide
from decorbench.plan.subject import Generator, Subject
from decorbench.plan.truth import GuideRules, Truth


def read(text, **rules):
    truth = Truth(guide=GuideRules(**rules))
    return read_guide(text, Subject("acme", "python", (Generator("g", "acme"),), truth=truth))


def run(text, **rules):
    return [(command.line, command.text) for command in read(text, **rules) if command.is_run]


def test_a_block_is_cut_where_bash_would_prompt_again():
    parts = ["cat >a <<'END'\n# it's <b>\n\nEND", "acme a \\\n b", "a &&\nb", "if a; then\nb\nfi"]
    guide = "Title\n```bash\n# first\n" + "\n".join(parts) + "\n\n```\n"
    assert run(guide) == list(zip((4, 8, 10, 12), parts, strict=True))


@pytest.mark.parametrize(
    "guide",
    [
        "```sh\nacme new\n```",
        "```Bash title=one\r\nacme new\r\n```\r\n",
        "~~~{.shell}\nacme new\n~~~",
        "```\nacme new\n```",
        "\n    acme new\n",
        "1. ```bash\n   acme new\n   ```",
        "> ```console\n> $ acme new\n> acme made it, and it's good\n> ```",
        "```bash\n$ acme new\nDone.\n```",
    ],
)
def test_a_command_is_found_however_its_block_is_written(guide):
    assert run(guide) == [(2, "acme new")]


def test_a_transcripts_command_may_go_on_over_several_lines():
    guide = "```console\n$ acme a \\\n> b\noutput\n$ cat <<END\ntext\nEND\ntext\n```"
    assert run(guide) == [(2, "acme a \\\nb"), (5, "cat <<END\ntext\nEND")]


@pytest.mark.parametrize("block", ["python\nacme = 1", "\nsrc/\n  app.py", "console\nDone."])
def test_a_block_that_only_illustrates_is_listed_and_not_run(block):
    [command] = read(f"```{block}\n```")
    assert "its block" in command.left_out


def test_a_command_in_a_sentence_is_listed_and_is_run_only_on_request():
    guide = "Edit `models.py` for `acme`,\nthen `npx acme migrate`."
    assert [command.text for command in read(guide)] == ["npx acme migrate"]
    assert (run(guide), run(guide, inline=True)) == ([], [(2, "npx acme migrate")])


@pytest.mark.parametrize(
    ("typed", "placeholder"),
    [
        ("acme make <model name>", "<model name>"),
        ("acme make --name='<name>'", "<name>"),
        ("acme make {{name}}", "{{name}}"),
        ("acme make [options]", "[options]"),
        ("acme make a:int ...", "..."),
        ("acme load <in.sql >out.txt 2>&1", None),
        ("echo '<b>Wait...</b>' # or <name>", None),
        ("[ -f a ] && pip show acme[all] ./...", None),
    ],
)
def test_a_placeholder_is_told_from_what_bash_means(typed, placeholder):
    [command] = read(f"```bash\n{typed}\n```")
    assert command.placeholder == placeholder


def test_placeholders_are_filled_as_whole_words_and_as_plain_text():
    fill = {"<name>": r"Book\1", "NAME": "x"}
    assert run("```sh\nacme <name> NAME DB_NAME\n```", fill=fill) == [(2, r"acme Book\1 x DB_NAME")]


def test_a_command_is_left_out_with_the_authors_reason():
    [command] = read("```sh\nacme serve <port>\n```", leave_out={"serve": "it never ends"})
    assert (command.left_out, command.placeholder) == ("it never ends", None)


def test_a_guide_past_the_limit_is_refused():
    with pytest.raises(InputError, match="over the limit of 2000"):
        read("```sh\n" + "true\n" * 2001 + "```")
