"""The whole-task loop on a model with no native tools, as a gguf: one is. It is scripted here."""

from decorbench.agents.agent import GUIDE, AgentTask
from decorbench.agents.builtin import REVISION, BuiltinAgent
from decorbench.models.choose import choose_model
from decorbench.models.model import Reply
from decorbench.plan.harness import Harness
from decorbench.progress import Silent
from decorbench.records import digest
from decorbench.schema.prompt import Prompt


def shown_to_a_gguf_model(office, replies, *flags):
    (office.app / GUIDE).write_text("Use make.")
    (file := office.app.parent / "model.gguf").write_bytes(b"GGUF")
    model, seen = choose_model(f"gguf:{file}", Silent()), []

    def reply(messages, form, seed, terms):
        assert not terms.tools
        seen.append([(message.role, message.text) for message in messages])
        return Reply(replies.pop(0), 1, 1)

    model.reply = reply
    brief = AgentTask("task", Prompt("The request.", ("TABLE a", "TABLE b")), 0)
    BuiltinAgent(model, Harness().with_flags(flags)).work(brief, office.open_shell())
    return seen


def test_a_gguf_model_gets_the_whole_task_and_is_taught_the_blocks(office):
    replies = ["````write a.md\n```\nx\n```\n````", "Done."]
    (system, task), _ = shown_to_a_gguf_model(office, replies, "edit=whole")
    assert all(f"```{name}" in system[1] for name in ("bash", "answer", "read", "write"))
    assert all(text in task[1] for text in ("Use make.", "TABLE a", "TABLE b"))
    assert (office.app / "a.md").read_text() == "```\nx\n```\n"


def test_a_loop_that_acts_differently_has_a_new_revision(office):
    """If this fails and no wording has changed, raise REVISION."""
    replies = ["```bash\necho a; exit 2\n```\n```\ntouch b\n```", "```answer\ny\n```", "Done."]
    assert (REVISION, digest(shown_to_a_gguf_model(office, replies))[:12]) == (1, "13455b38e2f7")
