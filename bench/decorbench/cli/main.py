"""The `bench` command. Each subcommand is a module, which keeps its heavy imports in its body."""

import gc
import importlib
import os
import pkgutil
import signal
import sys
import traceback
from typing import Any, NoReturn

import click

from decorbench import __version__, log
from decorbench.cli import commands
from decorbench.cli.streams import echo, lost_output, outlive_failing_streams
from decorbench.errors import BenchError, DecorError, Exit
from decorbench.faults import as_bench_error
from decorbench.interrupts import repeat_lost_interrupts
from decorbench.linux import require_linux
from decorbench.text import escape_controls

#: These need no sandbox. `table` and `truth` need one unless they are given --from.
_ON_ANY_SYSTEM = ("baseline", "compare", "history", "init", "report", "table", "truth")


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        _restart_in_utf8_mode()
        # Otherwise collecting cycles takes a third of the time to start, and to load runs.
        gc.set_threshold(50_000)
        outlive_failing_streams()
        repeat_lost_interrupts()
        try:
            return super().__call__(*args, **kwargs)
        except SystemExit as ending:
            if (error := lost_output()) and ending.code in (None, Exit.COMPLETE):
                _fail(DecorError(f"some output could not be written: {error.strerror}."))
            raise

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        return _with_verbose(command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        only_explains = ctx.resilient_parsing or {*rest} & {*ctx.help_option_names}
        if name and name not in _ON_ANY_SYSTEM and not only_explains:
            require_linux(name)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> None:
        # Being told to stop must clean up as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # nohup ignores SIGHUP, and Windows has none.
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, signal.default_int_handler)
        if os.environ.get("NO_COLOR"):  # rich reads it by itself, and click does not
            ctx.color = False
        try:
            super().invoke(ctx)
        except click.UsageError as error:
            raise click.UsageError(escape_controls(error.format_message()), error.ctx) from None
        except (click.exceptions.Exit, click.Abort):
            raise
        except KeyboardInterrupt:
            echo("Interrupted.", err=True)
            sys.exit(128 + signal.SIGINT)
        except Exception as error:  # Python would exit with 1, which here means that a gate failed
            if {"--verbose", "-v"} & {*sys.argv} and not isinstance(error, BenchError):
                echo(traceback.format_exc(), err=True)
            _fail(as_bench_error(error))


def _fail(error: BenchError) -> NoReturn:
    echo(f"Error: {error}", err=True)
    sys.exit(error.exit)


def _restart_in_utf8_mode() -> None:
    """Files and their names are UTF-8 in every sandbox, so they must be read so in any locale."""
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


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
