"""Write the model files of version 1 that are absent, each with what it must predict.

A file that exists is never written again: it stands for the ones that users have kept.
"""

import json
from pathlib import Path

import numpy as np

import surefit as sf
from surefit import text

HERE = Path(__file__).parent
NEW = {"x": [0.5, 2.0], "kind": ["a", "ü"], "day": ["2024-01-05", "2024-03-01"], "time": [0.0, 1.0]}

rng = np.random.default_rng(0)
x = rng.uniform(0, 3, 60)
DATA = {
    "x": x,
    "kind": rng.choice(["a", "b", "ü"], 60),
    "day": np.datetime64("2024-01-01") + rng.integers(90, size=60),
    "time": rng.uniform(size=60),
    "y": 2 * np.exp(-x) + rng.normal(0, 0.05, 60),
    "count": rng.poisson(x),
    "big": x + rng.normal(size=60) > 1.5,
}


def fit(model, target, *features, **options):
    return sf.fit(model, DATA, target, features=features, **options)


FITS = {
    "linear": lambda: fit(sf.Linear(degree=2), "y", "x", "kind", "day").robust(),
    "lasso": lambda: fit(sf.Linear(l1=0.01), "y", "x", "time"),
    "logistic": lambda: fit(sf.Logistic(), "big", "x", optimizer=sf.Adam(steps=5)),
    "softmax": lambda: fit(sf.Softmax(), "kind", "x"),
    "poisson": lambda: fit(sf.Poisson(), "count", "x", offset="time"),
    "network": lambda: fit(sf.Network(hidden=3), "y", "x", "kind"),
    "curve": lambda: fit(sf.Curve("a*exp(-x/tau)", bounds={"tau": (0, None)}), "y", "x"),
}

for name, make in FITS.items():
    if not (path := HERE / f"{name}.surefit").exists():
        model = make()
        model.save(path)
        found = model.predict_proba(NEW) if model.classes else model.predict(NEW)
        expected = {"rows": NEW, "predicted": found.tolist(), "verdict": model.verdict}
        expected["params"] = dict(zip(model.names, model.params.tolist()))
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")

if not (path := HERE / "text.surefit").exists():
    sentences = rng.choice(["The cat likes milk.", "The dog wants meat.", "The cat sleeps."], 200)
    words = text.train(text.Corpus(sentences.tolist()), embedding_dim=4, epochs=2)
    words.save(path)
    prompt = "The cat likes milk"
    expected = {"prompt": prompt, "predicted": words.probabilities(prompt).tolist()}
    path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
