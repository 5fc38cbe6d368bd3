"""A model that llama.cpp runs on this machine's CPU."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

from decorbench.models.llama import LlamaServer, serve
from decorbench.models.model import (
    PLAIN,
    ContextFullError,
    Message,
    Reply,
    ReplyFormat,
    RequestOptions,
)
from decorbench.models.prefix_cache import begin_with
from decorbench.models.timestamps import steady
from decorbench.progress import Progress
from decorbench.records import digest, file_digest


class Weights(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str: ...

    @property
    def context(self) -> int:
        """How many tokens to make room for."""

    def fetch(self, progress: Progress) -> Path:
        """The GGUF file."""


@dataclass(frozen=True)
class GgufFile:
    path: Path
    context: int = 8192

    @property
    def name(self) -> str:
        return f"gguf:{self.path.name}"

    @cached_property
    def digest(self) -> str:
        return file_digest(self.path)

    def fetch(self, progress: Progress) -> Path:
        return self.path


@dataclass(frozen=True)
class Sampling:
    """By llama.cpp's names."""

    temperature: float = 0.4
    top_k: int = 40
    top_p: float = 0.95
    min_p: float = 0.05
    n_predict: int = 1024


@dataclass
class LocalModel:
    weights: Weights
    progress: Progress
    sampling: Sampling = Sampling()
    server: LlamaServer | None = None
    needs_pacing: bool = False
    is_remote = False

    @property
    def name(self) -> str:
        return self.weights.name

    @property
    def digest(self) -> str:
        runtime = version("xllamacpp")
        return digest(self.weights.digest, self.weights.context, self.sampling, runtime)

    @contextmanager
    def ready(self) -> Iterator[None]:
        path = self.weights.fetch(self.progress)
        with ExitStack() as stack:
            with self.progress.task(f"Loading {self.name}", None):
                self.server = stack.enter_context(serve(path, self.weights.context))
            yield

    def reply(
        self,
        messages: tuple[Message, ...],
        form: ReplyFormat,
        seed: int,
        terms: RequestOptions = PLAIN,
    ) -> Reply:
        assert self.server, "the model is not ready"
        steadied = steady(messages)
        chat = [
            {"role": said.role, "content": _escape_controls(said.sendable)}
            for said in steadied.messages
        ]
        prompt = self.server.call("/apply-template", {"messages": chat})["prompt"] + form.opening
        tokens = self.server.call("/tokenize", {"content": prompt, "add_special": True})["tokens"]
        # llama.cpp gives a model no more context than it was trained on.
        context = self.server.call("/props")["default_generation_settings"]["n_ctx"]
        if len(tokens) + self.sampling.n_predict > context:
            raise ContextFullError(
                f"{len(tokens)} tokens, where {context - self.sampling.n_predict} fit"
            )
        if all(message.role != "assistant" for message in messages):
            begin_with(tokens, self.server, self.digest)
        request = {
            **asdict(self.sampling),
            "prompt": tokens,
            "seed": seed,
            "stop": [form.closing] if form.closing else [],
            "cache_prompt": True,
        }
        if form.choices:
            request["grammar"] = f"root ::= {' | '.join(map(json.dumps, form.choices))}"
        answer = self.server.call("/completion", request)
        cut = answer["stop_type"] == "limit"
        return Reply(
            steadied.restore(answer["content"]), len(tokens), answer["tokens_predicted"], cut
        )


def _escape_controls(text: str) -> str:
    """Text in which a chat marker, such as <|im_end|> in a file, cannot end the turn."""
    return re.sub(r"<\|(?=\w+\|>)", "< |", text)
