"""The `surefit` command. Each subcommand imports what it needs when it runs."""

import atexit
import gc
import io
import sys

import click

from surefit.cli import compare, demo, derive, fit, landscape, predict, text
from surefit.cli.declaring import command
from surefit.errors import InputError, naming_flags
from surefit.kernels.tiers import expect_one_job

# Click does not rewrap a paragraph that begins with a backspace.
_HELP = """Fit a model, and know whether the fit is right.

\b
To get started:
  surefit demo
  surefit fit houses.csv --target price --save price.surefit
  surefit predict price.surefit listings.csv
  surefit fit decay.csv --target volts --formula "a*exp(-t/tau) + c"

A table is a CSV, Excel or Parquet file. The target decides the model, unless you give --model or
--formula. `surefit COMMAND --help` lists a command's flags.
"""

app = click.Group(
    help=_HELP,
    commands=[
        *map(command, [fit.fit, compare.compare, predict.predict, landscape.landscape, demo.demo]),
        # A formula may begin with a minus sign.
        command(derive.derive, context_settings={"ignore_unknown_options": True}),
        click.Group(
            "text",
            help="Predict the next word: train on your text, and use it.",
            commands=[*map(command, [text.train, text.generate, text.evaluate, text.suggest])],
        ),
    ],
)
click.version_option(package_name="surefit", message="surefit %(version)s")(app)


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
