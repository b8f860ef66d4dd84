"""The `surefit` command. Each subcommand imports what it needs when it runs."""

import atexit
import gc
import io
import sys

import typer

from surefit.cli import compare, demo, derive, fit, landscape, predict, text
from surefit.errors import InputError, naming_flags
from surefit.kernels.tiers import expect_one_job

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(fit.fit)
app.command()(compare.compare)
app.command()(predict.predict)
app.command()(landscape.landscape)
# A formula may begin with a minus sign.
app.command(context_settings={"ignore_unknown_options": True})(derive.derive)
app.add_typer(text.app, name="text")
app.command()(demo.demo)


@app.callback()
def _describe() -> None:
    """Fit a model, and know whether the fit is right.

    Start with: surefit fit DATA.csv --target COLUMN
    """


def main() -> None:
    expect_one_job()
    # Most of a short run goes on importing, which makes many objects and no garbage.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names need not fit the locale
    try:
        with naming_flags():
            app(prog_name="surefit")
    except (InputError, OSError) as error:
        print(f"surefit: {error}", file=sys.stderr)
        sys.exit(2)
