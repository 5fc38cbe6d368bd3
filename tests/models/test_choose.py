"""`--model`, and what identifies the model that it names."""

import subprocess
import sys
from dataclasses import replace

import pytest

from decorbench.errors import DecorError, InputError
from decorbench.log import verbose
from decorbench.models.choose import choose_model
from decorbench.models.local import Sampling
from decorbench.progress import Silent


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("embeded", 'Did you mean "embedded"'),
        ("", "Choose from: anthropic:NAME, embedded, gguf:PATH"),
        ("gguf:", 'Did you mean "gguf:PATH"'),
        ("small.gguf", 'Did you mean "gguf:small.gguf"'),
        ("openai:any", "Set OPENAI_API_KEY"),
        ("anthropic:any", "Set ANTHROPIC_API_KEY"),
        ("gguf:absent.gguf", "no such file"),
        (f"gguf:{__file__}", "not a GGUF file"),
    ],
)
def test_a_wrong_model_is_bad_input_that_names_the_cause(spec, message):
    with pytest.raises(InputError, match=message):
        choose_model(spec, Silent())


def test_choosing_imports_nothing_heavy():
    program = """
import sys
from decorbench.agents.builtin import BuiltinAgent
from decorbench.models.choose import choose_model
BuiltinAgent(choose_model("embedded", None)).instrument
print({"numpy", "gguf", "xllamacpp", "huggingface_hub"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_digest_follows_the_sampling_and_the_quantisation():
    model = choose_model("embedded", Silent())
    warmer = replace(model, sampling=Sampling(temperature=0.5))
    finer = replace(model, weights=replace(model.weights, quantisation="F16"))
    assert len({model.digest, warmer.digest, finer.digest}) == 3


def test_a_file_is_known_by_its_content(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name, content in {"a": b"GGUF1", "é b": b"GGUF1", "c": b"GGUF2"}.items():
        (tmp_path / name).write_bytes(content)
    a, b, c = (choose_model(f"gguf:~/{name}", Silent()).digest for name in ("a", "é b", "c"))
    assert a == b != c


def test_the_load_is_logged(tmp_path, capsys):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF")
    model = choose_model(f"gguf:{tmp_path}/cut.gguf", Silent())
    with verbose(), pytest.raises(DecorError), model.ready():
        pass
    assert "load of gguf:cut.gguf failed after" in capsys.readouterr().err


def test_a_damaged_file_is_the_decors_fault_and_nothing_is_printed(tmp_path, capfd):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    model = choose_model(f"gguf:{tmp_path}/cut.gguf", Silent())
    with pytest.raises(DecorError, match=r"(?s)could not load.*failed to"), model.ready():
        pass
    assert capfd.readouterr() == ("", "")
