"""The only types that a model file can hold, by module.

A file names a type and its fields, so both names are part of the format: to rename one, or to
add a field that has no default, takes a new version of it.
"""

STORED_TYPES = {
    "api.curve_result": ["CurveFit"],
    "api.result": ["Fit"],
    "data.basis": ["Basis"],
    "data.inputs": ["Inputs"],
    "models.network": ["Network"],
    "models.curve": ["Curve"],
    "models.specs": ["Linear", "Logistic", "Poisson", "Softmax"],
    "results.curve": ["CurveDetails", "OtherMinimum"],
    "results.curve_predictor": ["CurvePredictor"],
    "results.linear_predictor": ["LinearPredictor"],
    "results.network_predictor": ["NetworkPredictor"],
    "results.penalties": ["Penalties"],
    "results.record": ["Sandwich", "Statistics"],
    "solvers.history": ["History"],
    "text.counts": ["Counts"],
    "text.model": ["TextModel"],
    "text.network": ["Weights"],
    "text.vocabulary": ["Vocabulary"],
    "verdicts.verdict": ["Verdict"],
}
