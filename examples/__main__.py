"""Run every worked example, or those named, and save the figures: python -m examples [NAME ...]."""

import argparse
import ast
import runpy
import warnings
from pathlib import Path

import matplotlib
import numpy
from matplotlib import pyplot
from PIL import Image

SCRIPTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}


def run(name):
    """The script's variables. Its figures stay open."""
    matplotlib.use("Agg")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
        return runpy.run_path(str(SCRIPTS[name]))


def save_figures(name, folder):
    """With a palette, which makes the files a third of the size."""
    for k, number in enumerate(pyplot.get_fignums()):
        figure = pyplot.figure(number)
        figure.set_dpi(110)
        figure.canvas.draw()
        image = Image.fromarray(numpy.asarray(figure.canvas.buffer_rgba())).convert("RGB")
        image = image.quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        image.save(folder / f"{name}{f'_{k + 1}' if k else ''}.png", optimize=True)
    pyplot.close("all")


def main():
    parser = argparse.ArgumentParser("python -m examples", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of a script's name")
    parser.add_argument("--figures", type=Path, default=Path("figures"), metavar="FOLDER")
    arguments = parser.parse_args()
    chosen = [name for name in SCRIPTS if any(part in name for part in arguments.names or [""])]
    if not chosen:
        parser.error(f"the examples are {', '.join(SCRIPTS)}")
    arguments.figures.mkdir(parents=True, exist_ok=True)
    for name in chosen:
        print(
            f"\n{'=' * 100}\n{name}: {ast.get_docstring(ast.parse(SCRIPTS[name].read_bytes()))}\n"
        )
        run(name)
        save_figures(name, arguments.figures)
    print(f"\nThe figures are in {arguments.figures}.")


if __name__ == "__main__":
    main()
