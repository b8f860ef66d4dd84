import json

import numpy as np
import pytest
from known import CASES, cases, correct_digits

import surefit as sf

MODELS = {"linear": sf.Linear, "poly": sf.Linear, "logistic": sf.Logistic, "softmax": sf.Softmax}
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{k}" for k in range(1, 6)]


def run(case):
    options = case["options"]
    model = MODELS[case["kind"]](degree=options.get("degree", 1))
    path, features = CASES / case["file"], case["features"]
    fit = sf.fit(model, path, case["target"], features=features, weights=options.get("weights"))
    return fit, fit.predict(options["predict"]) if "predict" in options else None


@pytest.mark.parametrize("case", cases(*MODELS))
def test_case(case, tier):
    expect = case["expect"]
    if expect["verdict"] == "error":
        with pytest.raises(sf.InputError) as error:
            run(case)
        assert all(word in str(error.value) for word in expect["message_contains"])
        assert "bad_row_zero_based" not in expect or "index 11" in str(error.value)
        return
    fit, predictions = run(case)
    params = dict(zip(fit.names, fit.params))
    assert fit.verdict == expect["verdict"]
    assert all(word in fit.explanation for word in expect.get("message_contains", []))
    for name, value in (expect.get("params") or expect.get("finite_params", {})).items():
        assert params[name] == pytest.approx(value, rel=1e-7, abs=expect.get("params_atol", 0))
    found = {
        "ssr": fit.rss,
        "rank": fit.rank,
        "rows_dropped": fit.rows_dropped,
        "residual_dof": fit.residual_dof,
        "predictions": predictions,
        "mean_log_loss": fit.loss,
    }
    for key in found.keys() & expect.keys():
        assert found[key] == pytest.approx(expect[key], rel=expect.get(f"{key}_rtol", 1e-12))
    if "mean_log_loss_infimum" in expect:
        assert fit.loss == pytest.approx(expect["mean_log_loss_infimum"], abs=1e-9)
    if "diverging" in expect:
        assert fit.undetermined == expect["diverging"]
        assert f"{expect['separated_rows']} of" in fit.explanation
    for name in expect.get("separated_classes", []):
        assert f"Class {name} is perfectly separated" in fit.explanation
    for terms, value in expect.get("identified", {}).items():
        assert sum(params[name] for name in terms.split(" + ")) == pytest.approx(value)
    if "positive_class" in expect:
        assert str(fit.classes[1]) == expect["positive_class"]
    assert np.isnan(fit.stderr).tolist() == [name in fit.undetermined for name in fit.names]


@pytest.mark.parametrize("name", NIST)
def test_nist(name, reference, tier):
    folder = reference / "nist-linear"
    (known,) = (p for p in json.loads((folder / "index.json").read_text()) if p["name"] == name)
    model = sf.Linear(degree=known["degree"], intercept=known["intercept"])
    fit = sf.fit(model, folder / f"{name}.csv", "y", features=known["predictors"])
    assert fit.verdict == "global_minimum"
    assert correct_digits(fit.params, known["certified_params"]) >= 12
    assert correct_digits(fit.stderr, known["certified_std_errors"]) >= 9
