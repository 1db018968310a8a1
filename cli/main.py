"""The command group, and the exit status of every outcome."""

import atexit
import gc
import importlib
import io
import math
import os
import signal
import sys
import time
from typing import Any

import click

import simstudy
from simstudy.errors import SPELLING, InputError, RunError
from simstudy_cli import analyze, compare, init, merge, replay, report, run, smooth, status, tables
from simstudy_cli.advice import as_flag, corrected_command

BAD_INPUT, FAILED, INTERRUPTED = 2, 3, 130
_SECONDS_TO_END = 3  # a further signal within this time must not cut short the ending of the workers


class Commands(click.Group):
    """It turns every error into one message and an exit status."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        ctx.meta["typed"] = (command, list(rest))  # for the corrected command of a refusal
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        spelling = SPELLING.set(as_flag)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            message, code = "Interrupted.", INTERRUPTED
            if ctx.invoked_subcommand == "run":
                message += " Finished blocks are saved: run the same command to resume."
        except BrokenPipeError:
            sys.stdout = open(os.devnull, "w")  # noqa: SIM115 - or Python complains again on its way out
            sys.exit(FAILED)
        except InputError as error:
            advice = error.advised("Run", lambda fix: corrected_command(*ctx.meta["typed"], fix))
            message, code = f"Error: {advice}", BAD_INPUT
        except (RunError, OSError) as error:
            message, code = f"Error: {error}", FAILED
        except Exception as error:
            if os.environ.get("SIMSTUDY_DEBUG"):
                raise
            # Python's own status would be 1, which here means that `compare` found disagreement.
            message, code = f"Error: {type(error).__name__}: {error} (SIMSTUDY_DEBUG=1 shows where)", FAILED
        finally:
            SPELLING.reset(spelling)
        click.echo(message, err=True)
        sys.exit(code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(simstudy.__version__, prog_name="simstudy")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """How many dimensions do these test items have, and how often is that answer right?

    \b
    For your own responses:  simstudy analyze FILE
    For a simulation study:  simstudy init
    For a command's options: simstudy COMMAND --help
    """
    if ctx.invoked_subcommand == "analyze":
        _import_igraph_without_plotting()


def _import_igraph_without_plotting() -> None:
    """igraph loads matplotlib if it finds it, which would add half to the time of a small analysis.

    It then cannot plot for the rest of the process. So a command may do this, and the library may not.
    """
    if "matplotlib" in sys.modules:
        return
    sys.modules["matplotlib"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("igraph")
    finally:
        del sys.modules["matplotlib"]


for module in (analyze, compare, init, merge, replay, report, run, smooth, status, tables):
    cli.add_command(module.command)


def main() -> None:
    # Imports make a few hundred thousand lasting objects. Collecting among them costs a quarter of the start.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_TO_END:
            last = time.monotonic()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, a stream takes the ANSI code page, which lacks most of the world's letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # click would expand --columns "q*" against the names of files on Windows.
    cli(prog_name="simstudy", windows_expand_args=False)
