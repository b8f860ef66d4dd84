"""The verdict on a curve, in the user's words."""

from collections.abc import Sequence

from surefit.errors import counted, listing
from surefit.kernels.primitives import Array
from surefit.verdicts.curve import Evidence
from surefit.verdicts.point import UNVERIFIED, can_fall
from surefit.verdicts.verdict import Verdict

ONE_START = "Only one start was tried, so there may be a lower minimum elsewhere."
_SMOOTH = "The gradient vanishes here, and the loss curves up in every direction."
_WITHIN = "No direction within the bounds leads down, and the loss curves up."
_CORNER = "The loss has a corner here, and rises in every direction."
_CONVEX = (
    "These are the best parameters there are: the formula is linear in them, so the loss is "
    "convex, and the gradient and curvature here show that it cannot fall further."
)


def explain(
    found: Evidence, names: Sequence[str], params: Array, weight: float, effort: str
) -> str:
    """`effort` says how far the minimum was looked for."""
    resting = [f"{names[k]} rests on its bound, {params[k]:g}" for k in found.at_bounds]
    bounds = f" {listing(resting)}." if resting else ""
    match found.verdict:
        case Verdict.LOCAL_MINIMUM:
            shape = _CORNER if found.at_corner else _WITHIN if resting else _SMOOTH
            return f"{shape}{bounds} {effort}"
        case Verdict.GLOBAL_MINIMUM:
            return _CONVEX + bounds
        case Verdict.NOT_UNIQUE:
            return f"{_tied([names[k] for k in found.tied])}{bounds} {effort}".rstrip()
        case Verdict.NO_FINITE_MINIMUM:
            return f"{_runaway(found, names)}{bounds} {effort}"
        case Verdict.NOT_CONVERGED:
            return can_fall(found.fall / weight, found.loss / weight).explanation
        case Verdict.SADDLE:
            return (
                "The gradient vanishes here, but this is no minimum: the loss curves down in some "
                f"direction, and falls by at least {found.fall / weight:.3g}. Start somewhere else."
            )
    return f"{UNVERIFIED.explanation} {effort}".rstrip()


def searched(tried: int, reached: int, loss: float, others: Sequence[float]) -> str:
    """`others` are the losses of the other minima, rising."""
    told = (
        f"It is the best that the search found: {reached:,} of {counted(tried, 'start')} led here."
    )
    if not others:
        return f"{told} It found no other minimum."
    count = "one other minimum" if len(others) == 1 else f"{len(others)} other minima, the best"
    ratio = others[0] / loss if loss else 0.0
    how = f"{ratio:.3g} times this loss" if 1.01 < ratio < 1e6 else f"a loss of {others[0]:.8g}"
    return f"{told} It also found {count} with {how}."


def _tied(names: list[str]) -> str:
    if len(names) == 1:
        return (
            f"The loss is least here, but {names[0]} can change without changing it, so the data "
            "do not determine it. Fix it, or remove it."
        )
    return (
        f"The loss is least here, but {listing(names, 20)} can change without changing it, so the "
        "data do not determine them. Fix one of them, or write the formula with fewer parameters."
    )


def _runaway(found: Evidence, names: Sequence[str]) -> str:
    def doing(chosen: list[int], verb: str, how: str) -> str:
        ending = "s" if len(chosen) == 1 else ""
        return f"{listing(names[k] for k in chosen)} {verb}{ending} {how}" if chosen else ""

    following = [k for k in found.drifting if k not in found.diverging + found.vanishing]
    parts = [
        doing(found.diverging, "grow", "without limit"),
        doing(found.vanishing, "shrink", "towards zero"),
        doing(following, "move", "to match"),
    ]
    return (
        f"There is no best fit: the loss keeps falling as {', while '.join(filter(None, parts))}. "
        "The data ask for a limiting form of this curve, so fit a simpler formula, or fix or bound "
        "a parameter. Predictions work, with stand-in values whose loss is close to the limit."
    )
