"""Curves whose right answers are known."""

import json

import numpy as np
import pandas as pd
import pytest
from known import CASES, cases, correct_digits

import surefit as sf


@pytest.mark.parametrize("case", cases("curve"))
def test_cases_on_which_other_tools_go_wrong(case, tier):
    options, expect = case["options"], case["expect"]
    table = pd.read_csv(CASES / case["file"]).astype(options.get("dtype", float))
    model = sf.Curve(options["formula"], bounds=options.get("bounds"))
    given = {"sigma": options.get("sigma"), "start": options.get("start")}
    if expect["verdict"] == "error":
        with pytest.raises(sf.InputError, match=r"counts_err.*index 8"):
            sf.fit(model, table, case["target"], **given)
        return
    fit = sf.fit(model, table, case["target"], **given)
    assert fit.verdict == expect["verdict"]
    if "diverging" in expect:
        assert fit.undetermined == fit.diverging == expect["diverging"]
        assert fit.rss == pytest.approx(expect["ssr_infimum"], rel=1e-7)
        assert np.isnan(fit.stderr).all()
        return
    assert fit.rss == pytest.approx(expect["ssr"], rel=expect["ssr_rtol"], abs=0)
    for field in ("params", "stderr"):
        found = dict(zip(fit.names, getattr(fit, field)))
        assert found == pytest.approx(expect[field], rel=expect[f"{field}_rtol"], abs=0)


def nist_problems(reference):
    for problem in json.loads((reference / "nist-curves" / "index.json").read_text()):
        table = pd.read_csv(reference / "nist-curves" / f"{problem['name']}.csv")
        yield problem, table, np.log(table.y) if "log" in problem["response"] else table.y


@pytest.mark.parametrize("start", ["start1", "start2"])
def test_nist_from_the_published_starts(reference, start, tier):
    for problem, table, y in nist_problems(reference):
        model = sf.Curve(problem["formula"], problem["param_names"], search=False)
        fit, name = sf.fit(model, table, y, start=problem[start]), problem["name"]
        assert fit.verdict == "local_minimum", name
        assert correct_digits(fit.params, problem["certified_params"]) >= 8, name
        # Lanczos1's residuals are the rounding of its data.
        digits = correct_digits(fit.stderr, problem["certified_std_errors"])
        assert digits >= (2 if name == "Lanczos1" else 5), name


def test_nist_with_no_start(reference):
    for problem, table, y in nist_problems(reference):
        fit, name = sf.fit(sf.Curve(problem["formula"]), table, y), problem["name"]
        assert fit.verdict == "local_minimum", name
        assert fit.rss == pytest.approx(problem["certified_rss"], rel=1e-8, abs=1e-25), name


def test_the_gabor_optimum_with_no_start(reference):
    facts = json.loads((reference / "book" / "facts.json").read_text())
    points = facts["computed"]["gabor_6_3"]["stationary_points"]
    best = min(points, key=lambda point: point["loss"])
    fit = sf.fit(sf.Curve("gabor"), reference / "book" / "gabor.csv", "y")
    assert fit.params == pytest.approx(best["phi"], rel=1e-7)
    assert fit.rss == pytest.approx(best["loss"], rel=1e-12)
    assert len(fit.other_minima) > 2
    for params, loss in fit.other_minima:
        assert fit.loss < loss == pytest.approx(fit.objective.loss(params))
        assert fit.objective.gradient(params) == pytest.approx([0, 0], abs=1e-9)
        assert np.linalg.eigvalsh(fit.objective.hessian(params)).min() > 0
