"""What the truth check runs: the `[subject.truth]` table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from msgspec import Meta

from decorbench.document import Document, Key
from decorbench.errors import suggestion

Text = Annotated[str, Meta(min_length=1)]

#: The check of the commands that an example or the guide types.
RUNS = "runs"
#: What is asked of an app once an example has generated it, in this order.
STEPS = ("compiles", "lints", "migrates", "tests", "boots", "answers")
#: The guide is tried as one more example, under this name.
GUIDE = "guide"

_TABLE: Key = ("subject", "truth")
_FOLDER_NAME = re.compile(r"\w[\w.:-]{0,79}")
_ROUTE = re.compile(r"/[!-~]*")


@dataclass(frozen=True)
class Request:
    path: str
    method: Literal["get", "head", "post", "put", "patch", "delete", "options"] = "get"
    json: Any = None
    headers: dict[str, str] = field(default_factory=dict)
    #: By default, any from 200 to 299.
    status: Annotated[int, Meta(ge=100, le=599)] | None = None
    contains: str = ""


@dataclass(frozen=True)
class Example:
    generator: Text
    #: Bash, typed in the root of a fresh app.
    run: Text
    name: Text | None = None
    #: What `materialise` must then build. By default, at least one table that is not ignored.
    tables: tuple[Text, ...] | None = None
    requests: tuple[Request, ...] = ()
    #: If it is false, the last generator call must write nothing.
    writes: bool = True
    #: The reason, for each step.
    does_not_apply: dict[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.name or re.sub(r"[^\w.:-]+", "-", self.generator)


@dataclass(frozen=True)
class GuideRules:
    #: What to type for each placeholder.
    fill: dict[Text, str] = field(default_factory=dict)
    #: The reason not to run the commands that hold each text.
    leave_out: dict[Text, str] = field(default_factory=dict)
    #: Also run the commands that stand in the middle of a sentence.
    inline: bool = False
    tables: tuple[Text, ...] = ()


@dataclass(frozen=True)
class Truth:
    #: Packages that only the truth check's decor has, such as a linter.
    requires: tuple[Text, ...] = ()
    compile: Text | None = None
    lint: Text | None = None
    does_not_apply: dict[str, str] = field(default_factory=dict)
    examples: tuple[Example, ...] = ()
    guide: GuideRules = field(default_factory=GuideRules)

    def exemptions(self, example: Example | None = None) -> dict[str, str]:
        """The steps that do not apply, with their reasons. `answers` depends on `boots`."""
        reasons = self.does_not_apply | (example.does_not_apply if example else {})
        return {"answers": reasons["boots"], **reasons} if "boots" in reasons else reasons


def check_truth(truth: Truth, generators: Sequence[str], document: Document) -> None:
    """Refuse values that have the right types and still cannot work."""
    _check_reasons(truth.does_not_apply, (*STEPS, GUIDE), (*_TABLE, "does_not_apply"), document)
    left_out = truth.guide.leave_out
    _check_reasons(left_out, left_out, (*_TABLE, "guide", "leave_out"), document)
    taken = {GUIDE}
    for index, example in enumerate(truth.examples):
        key = (*_TABLE, "examples", index)
        if example.generator not in generators:
            hint = suggestion(example.generator, generators)
            message = f'there is no generator "{example.generator}". {hint}'
            raise document.error((*key, "generator"), message)
        if not _FOLDER_NAME.fullmatch(example.title):
            message = (
                "give it a `name` of at most 80 letters, digits and dashes: it names a folder."
            )
            raise document.error(key, message)
        if example.title.casefold() in taken:
            message = f'the name "{example.title}" is taken. Give this example a `name` of its own.'
            raise document.error(key, message)
        taken.add(example.title.casefold())
        _check_reasons(example.does_not_apply, STEPS, (*key, "does_not_apply"), document)
        _check_expectations(example, truth.exemptions(example), key, document)


def _check_reasons(
    reasons: dict[str, str], known: Iterable[str], key: Key, document: Document
) -> None:
    for name, reason in reasons.items():
        if name not in known:
            raise document.error((*key, name), f"there is no such step. {suggestion(name, known)}")
        if not reason.strip():
            raise document.error((*key, name), "give the reason: the result shows it.")


def _check_expectations(
    example: Example, exempt: dict[str, str], key: Key, document: Document
) -> None:
    for name, step in (("tables", "migrates"), ("requests", "answers")):
        if getattr(example, name) and step in exempt:
            message = f"these would never be checked, since `{step}` is said not to apply."
            raise document.error((*key, name), message)
    for index, request in enumerate(example.requests):
        if not _ROUTE.fullmatch(request.path):
            message = 'write a path such as "/books/", with spaces and accents percent-encoded.'
            raise document.error((*key, "requests", index, "path"), message)
