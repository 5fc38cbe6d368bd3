"""A model that llama.cpp runs on this machine's CPU."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from decorbench.log import timed
from decorbench.models.embedded import EmbeddedWeights
from decorbench.models.kernels import compiled_kernels, compiling_kernels
from decorbench.models.llama import LlamaServer, restore_prefix, serve
from decorbench.models.model import (
    ContextFullError,
    Message,
    Reply,
    ReplyFormat,
    RequestOptions,
)
from decorbench.progress import Progress
from decorbench.records import digest, file_digest

_STAMP = re.compile(r"(?<!\d)20\d{12}(?!\d)")
_FIRST_ALIAS = 20240101120000
#: A duration at the end of a line of output, such as "(0.057s)" or "in 12ms".
_DURATION = re.compile(r"(?m)(?:(?<=\()|(?<=\bin ))\d+(?:\.\d+)?(?= ?m?s\)?[ =]*\r?$)")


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
    """The fields have the names that llama.cpp gives them."""

    temperature: float = 0.4
    top_k: int = 40
    top_p: float = 0.95
    min_p: float = 0.05
    n_predict: int = 1024


@dataclass
class LocalModel:
    weights: EmbeddedWeights | GgufFile
    progress: Progress
    sampling: Sampling = Sampling()
    server: LlamaServer | None = None
    needs_pacing: bool = False
    may_drop_messages = False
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
        with compiling_kernels(), ExitStack() as stack:
            server = serve(
                self.weights.fetch(self.progress), self.weights.context, compiled_kernels()
            )
            with timed(f"load of {self.name}"), self.progress.task(f"Loading {self.name}", None):
                self.server = stack.enter_context(server)
            yield

    def reply(
        self,
        messages: tuple[Message, ...],
        reply_format: ReplyFormat,
        seed: int,
        options: RequestOptions,
    ) -> Reply:
        assert self.server, "the model is not ready"
        masked = mask_timestamps(messages)
        chat = [
            {"role": message.role, "content": _escape_chat_markers(message.sendable)}
            for message in masked.messages
        ]
        prompt = self.server.call("/apply-template", {"messages": chat})["prompt"]
        prompt += masked.mask(reply_format.opening)
        tokens = self.server.call("/tokenize", {"content": prompt, "add_special": True})["tokens"]
        # llama.cpp gives a model no more context than it was trained on.
        context = self.server.call("/props")["default_generation_settings"]["n_ctx"]
        if len(tokens) + self.sampling.n_predict > context:
            raise ContextFullError(
                f"{len(tokens)} tokens, where {context - self.sampling.n_predict} fit"
            )
        if options.is_first_turn:
            with timed(f"reading of the first message by {self.name}"):
                restore_prefix(tokens, self.server, self.digest)
        request = {
            **asdict(self.sampling),
            "prompt": tokens,
            "seed": seed,
            "stop": [reply_format.closing] if reply_format.closing else [],
            "cache_prompt": True,
        }
        if reply_format.choices:
            choices = (json.dumps(masked.mask(choice)) for choice in reply_format.choices)
            request["grammar"] = f"root ::= {' | '.join(choices)}"
        with timed(f"request to {self.name} ({len(tokens)} tokens)"):
            answer = self.server.call("/completion", request)
        cut = answer["stop_type"] == "limit"
        return Reply(
            masked.restore(answer["content"]), len(tokens), answer["tokens_predicted"], cut
        )


def _escape_chat_markers(text: str) -> str:
    """Break up each chat marker, such as <|im_end|> in a file, so that it cannot end the turn."""
    return re.sub(r"<\|(?=\w+\|>)", "< |", text)


@dataclass(frozen=True)
class TimestampMask:
    messages: tuple[Message, ...]
    #: The real timestamp behind each alias.
    stamps: dict[str, str]

    def mask(self, text: str) -> str:
        aliases = {stamp: alias for alias, stamp in self.stamps.items()}
        return _STAMP.sub(lambda found: aliases.get(found[0], found[0]), text)

    def restore(self, reply: str) -> str:
        return _STAMP.sub(lambda found: self.stamps.get(found[0], found[0]), reply)


def mask_timestamps(messages: Sequence[Message]) -> TimestampMask:
    """Keep the clock out of what a model reads, so that a seed reproduces a trial.

    One changed digit in a migration's name changes the odds of every later reply. So each
    timestamp gets a fixed alias, and each duration becomes 1. The task itself is left as it is.
    """
    first_reply = next((n for n, m in enumerate(messages) if m.role == "assistant"), len(messages))
    given = {stamp for message in messages[:first_reply] for stamp in _STAMP.findall(message.text)}
    aliases: dict[str, str] = {}

    def alias_of(found: re.Match[str]) -> str:
        if found[0] in given:
            return found[0]
        return aliases.setdefault(found[0], str(_FIRST_ALIAS + len(aliases)))

    later = [
        replace(message, text=_STAMP.sub(alias_of, _DURATION.sub("1", message.text)))
        for message in messages[first_reply:]
    ]
    stamps = {alias: stamp for stamp, alias in aliases.items()}
    return TimestampMask((*messages[:first_reply], *later), stamps)
