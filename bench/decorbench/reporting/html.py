"""Writes a document as one HTML file, which has no script and makes no request.

The templates are in reports/templates. Every value that they are given is escaped.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from decorbench.paths import SHIPPED, cache_root
from decorbench.reporting import words
from decorbench.reporting.document import Document
from decorbench.text import clip, counted, escape_controls, some


def write(document: Document) -> str:
    page = document.page()
    return fill(page.template, document=document, **page.values)


def fill(template: str, **values: object) -> str:
    return escape_controls(_environment().get_template(template).render(values)) + "\n"


class _TemplateCache(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes a tenth of a short run. A cache that fails is ignored."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # a damaged pickle raises anything
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SHIPPED / "reports" / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=_TemplateCache(str(cache_root() / "templates"), "%s"),
    )
    environment.globals |= {"words": words, "clip": clip, "counted": counted, "some": some}
    return environment
