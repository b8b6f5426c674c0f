"""The ``netpen`` command. A command imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import signal
import sys
import warnings
from collections.abc import Sequence

import typer

from netpen.cli.check import check
from netpen.cli.demo import demo
from netpen.cli.fit import fit
from netpen.cli.flags import in_flags
from netpen.cli.grouping import Command, with_option_groups
from netpen.cli.predict import predict
from netpen.cli.simulate import simulate
from netpen.cli.terminal import tell
from netpen.cli.validate import validate
from netpen.errors import ConvergenceError, InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (demo, check, fit, predict, validate, simulate):
    app.command(cls=Command)(with_option_groups(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        from netpen.version import __version__

        print(f"netpen {__version__}")
        raise typer.Exit


@app.callback()
def _netpen(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Cox, linear and logistic regression penalized by a gene network. Try: netpen demo"""


def _flags() -> set[str]:
    commands = typer.main.get_group(app).commands.values()
    return {flag for command in commands for option in command.params for flag in option.opts}


def _show_warning(message: Warning | str, *where: object, **more: object) -> None:
    """Without the file and the line of source that Python would add."""
    tell(f"Warning: {in_flags(str(message), _flags())}")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A fault in the input exits with status 2, and any other failure with 1."""
    # A job scheduler's stop signal then cleans up as Ctrl-C does.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing the scientific libraries makes many objects and no garbage. Searching them over
    # and over, and again at exit, would take a fifth of a short run.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, prog_name="netpen")
    except (InputError, OSError, ConvergenceError, MemoryError) as error:
        tell(f"Error: {in_flags(str(error), _flags()) or 'There is not enough memory.'}")
        sys.exit(2 if isinstance(error, InputError | OSError) else 1)
    finally:
        signal.signal(signal.SIGTERM, earlier)
        gc.set_threshold(*thresholds)
