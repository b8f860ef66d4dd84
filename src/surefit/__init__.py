"""Fit a model, and know whether the fit is right."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surefit.api.comparison import compare as compare
    from surefit.api.deriving import derive as derive
    from surefit.api.fitting import fit as fit
    from surefit.api.group_fits import GroupFits as GroupFits
    from surefit.api.groups import fit_groups as fit_groups
    from surefit.api.loading import load as load
    from surefit.api.minimizing import Minimum as Minimum
    from surefit.api.minimizing import minimize as minimize
    from surefit.api.objective import Objective as Objective
    from surefit.api.pictures import plot_histories as plot_histories
    from surefit.api.reading import read as read
    from surefit.api.result import Fit as Fit
    from surefit.errors import InputError as InputError
    from surefit.models.curve import Curve as Curve
    from surefit.models.network import Network as Network
    from surefit.models.specs import Linear as Linear
    from surefit.models.specs import Logistic as Logistic
    from surefit.models.specs import Poisson as Poisson
    from surefit.models.specs import Softmax as Softmax
    from surefit.solvers.optimizers import LBFGS as LBFGS
    from surefit.solvers.optimizers import SGD as SGD
    from surefit.solvers.optimizers import Adam as Adam
    from surefit.solvers.optimizers import GradientDescent as GradientDescent
    from surefit.solvers.optimizers import LineSearch as LineSearch
    from surefit.solvers.optimizers import Momentum as Momentum
    from surefit.solvers.optimizers import Nesterov as Nesterov
    from surefit.solvers.optimizers import Newton as Newton
    from surefit.solvers.schedules import CosineDecay as CosineDecay
    from surefit.solvers.schedules import StepDecay as StepDecay
    from surefit.verdicts.verdict import Verdict as Verdict

# Each name is imported when it is first used, so that the command starts quickly.
_HOMES = {
    "api.comparison": ["compare"],
    "api.deriving": ["derive"],
    "api.fitting": ["fit"],
    "api.group_fits": ["GroupFits"],
    "api.groups": ["fit_groups"],
    "api.loading": ["load"],
    "api.minimizing": ["Minimum", "minimize"],
    "api.objective": ["Objective"],
    "api.reading": ["read"],
    "api.pictures": ["plot_histories"],
    "api.result": ["Fit"],
    "errors": ["InputError"],
    "models.curve": ["Curve"],
    "models.network": ["Network"],
    "models.specs": ["Linear", "Logistic", "Poisson", "Softmax"],
    "solvers.optimizers": [
        "Adam",
        "GradientDescent",
        "LBFGS",
        "LineSearch",
        "Momentum",
        "Nesterov",
        "Newton",
        "SGD",
    ],
    "solvers.schedules": ["CosineDecay", "StepDecay"],
    "verdicts.verdict": ["Verdict"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOME_OF:
        raise AttributeError(f"module 'surefit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"surefit.{_HOME_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
