"""The `bench` command. Each subcommand is a module, which keeps its heavy imports in its body."""

import gc
import importlib
import os
import pkgutil
import signal
import sys
from typing import Any

import click

from decorbench import __version__, log
from decorbench.cli import commands
from decorbench.cli.pipes import outlive_closed_pipes
from decorbench.errors import BenchError


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        outlive_closed_pipes()
        return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return _with_verbose(command)

    def invoke(self, ctx: click.Context) -> None:
        # Imports make many objects that are never garbage, and the collector would walk them
        # again and again.
        gc.set_threshold(50_000)
        # Being told to stop must clean up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if os.environ.get("NO_COLOR"):  # rich reads it by itself, and click does not
            ctx.color = False
        try:
            super().invoke(ctx)
        except BenchError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(error.exit)
        except OSError as error:
            from decorbench.paths import disk_full

            if not (full := disk_full(error)):
                raise
            click.echo(f"Error: {full}", err=True)
            sys.exit(full.exit)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(128 + signal.SIGINT)


def _with_verbose(command: click.Command) -> click.Command:
    def turn_on(ctx: click.Context, _: click.Parameter, is_given: bool) -> None:
        if is_given:
            ctx.with_resource(log.verbose())

    if not any(parameter.name == "verbose" for parameter in command.params):
        text = "Show each step and each outside command, with how long it took."
        flags = ["--verbose", "-v"]
        command.params.append(
            click.Option(flags, is_flag=True, expose_value=False, callback=turn_on, help=text)
        )
    return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="bench", message="%(prog)s %(version)s")
def main() -> None:
    """Measure how much has to be written outside a framework's generators."""
