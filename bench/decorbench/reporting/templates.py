"""The pages' templates, which are in reports/templates. All that they are given is escaped."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from decorbench.paths import SHIPPED, cache_root
from decorbench.reporting import words
from decorbench.text import counted, escape_controls, often, percent, some, spread

_WORDING = {f.__name__: f for f in (counted, often, percent, some, spread)}


def render(template: str, **given: object) -> str:
    return (
        escape_controls(
            _environment().get_template(template).render(words=words, **_WORDING, **given)
        )
        + "\n"
    )


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling takes a tenth of a short run. A cache that cannot be used only loses that."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # a damaged pickle raises anything
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(SHIPPED / "reports" / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=_Compiled(str(cache_root() / "templates"), "%s"),
    )
