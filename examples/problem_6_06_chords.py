"""Problem 6.6: the chord test, and which points are minima.

A function is convex if no chord lies below its graph. One chord that does disproves it. Between two
separate minima the function rises above their chord, and beside a flat inflection it curves down,
so only the second function here is convex.

A minimum is global on the interval if nothing there is lower, the ends included. A point with a
slope is neither kind, and nor is a flat inflection, since the function is lower on one side of it.
"""

from matplotlib import pyplot

import surefit as sf

FUNCTIONS = {
    "cos(3*x) + (x - 0.6)^2/10": (-2, 4),
    "exp(x) - 3*x": (-1, 2.3),
    "x^4/4 + x^3/3": (-1.6, 0.8),
}

figure, axes = pyplot.subplots(1, 3, figsize=(12, 4), layout="constrained")
answers = []
for ax, (text, ends) in zip(axes, FUNCTIONS.items()):
    objective = sf.Objective.from_formula(text)
    graph, convexity = objective.landscape(window=[ends]), objective.convexity([ends])
    print(f"\n{text}\n{convexity}")
    kinds = []
    for point in graph.points:
        kind = "neither"
        if point.kind == "minimum":
            kind = "global minimum" if point.loss <= graph.loss.min() else "local minimum"
        kinds.append(kind)
        print(f"  x = {point.params[0]:z7.4f} is stationary ({point.kind}): {kind}")
    print(f"  x = {ends[0]:7.4f} is {objective.classify([ends[0]])}: neither")
    answers.append((convexity.convex, kinds))

    graph.plot(ax).set(ylabel=text)
    ax.set_title("Convex" if convexity else "Not convex: the chord passes below", loc="left")
    if convexity.chord:
        start, end = convexity.chord.start, convexity.chord.end
        heights = [objective.loss(start), objective.loss(end)]
        ax.plot([*start, *end], heights, "--", color="#D55E00", marker=".")
pyplot.show()
