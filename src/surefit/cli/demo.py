"""`surefit demo`."""


def demo() -> None:
    """Fit two models to the Palmer penguins: one that has a best fit, and one that has none."""
    import surefit as sf
    from surefit.datasets import PENGUINS

    print(f"The table is {PENGUINS}\n(Palmer Station LTER; Horst, Hill and Gorman; CC0).")
    for model, target, features in [
        (sf.Linear(), "body_mass_g", ["flipper_length_mm", "species", "sex"]),
        (sf.Softmax(), "species", ["bill_depth_mm", "body_mass_g"]),
    ]:
        print(f"\n$ surefit fit penguins.csv --target {target} --features {','.join(features)}\n")
        print(sf.fit(model, PENGUINS, target, features=features))
