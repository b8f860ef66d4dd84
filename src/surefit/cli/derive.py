"""`surefit derive`."""

from typing import Annotated, Any

import surefit as sf
from surefit.cli.conventions import comma_list
from surefit.cli.declaring import Argument, Option, flag
from surefit.cli.model_options import ModelName, ModelOptions
from surefit.errors import InputError


def derive(
    formula: Annotated[
        str,
        Argument(help=f"A formula, or a model: {', '.join(ModelName)}.", metavar="FORMULA|MODEL"),
    ],
    parameters: Annotated[
        str | None, Option(help="The names to differentiate by. Default: all.", metavar="A,B")
    ] = None,
    loss: Annotated[
        str | None,
        Option(help="Derive this loss of the formula's fit to data.", metavar="squared|huber"),
    ] = None,
    features: Annotated[
        str | None, Option(help="The names of the inputs. Default: x.", metavar="A,B")
    ] = None,
    degree: Annotated[int, Option(help="Of a linear-predictor model.")] = 1,
    hidden: Annotated[int | None, Option(help="A network's units. Default: 3.")] = None,
    classes: Annotated[int | None, Option(help="For softmax (default: 3) or a network.")] = None,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX, not text.")] = False,
) -> None:
    """Print the gradient and Hessian of a formula, or of a model's loss."""
    wanted, inputs = comma_list(parameters) or None, comma_list(features) or None
    subject: Any = formula
    if formula in list(ModelName):
        units = 3 if formula == ModelName.NETWORK and hidden is None else hidden
        subject = ModelOptions(degree=degree, loss=loss or "squared", hidden=units).named(formula)
    elif degree != 1 or hidden is not None:
        raise InputError(
            f"{flag('hidden' if degree == 1 else 'degree')} applies to a model's name."
        )
    elif loss is not None or inputs:
        subject = sf.Curve(formula, None if inputs else wanted, loss=loss or "squared")
    found = sf.derive(subject, wanted, features=inputs, classes=classes)
    print(found.latex if latex else found)
