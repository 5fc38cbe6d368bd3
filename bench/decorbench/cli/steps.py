"""Progress that leaves the terminal to somebody else."""

from contextlib import AbstractContextManager

import click

from decorbench.progress import Advance, Silent
from decorbench.reporting.words import inert


class PlainSteps(Silent):
    def task(self, label: str, total: int | None) -> AbstractContextManager[Advance]:
        click.echo(inert(f"{label}..."), err=True)
        return super().task(label, total)
