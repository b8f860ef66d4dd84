"""The interface of a homework on linear models: it replaces `hw1.py` and `hw1_utils.py`.

Tensors in give tensors out, of the same type and device; NumPy arrays work too, without torch.
"""

from surefit.course.datasets import (
    load_logistic_data,
    load_ntp_data,
    load_random_embeddings,
    load_reg_data,
    load_xor_data,
)
from surefit.course.figures import contour_plot, logistic_vs_ols, plot_linear, plot_poly, poly_xor
from surefit.course.models import (
    cross_entropy,
    linear_gd,
    linear_normal,
    logistic,
    poly_gd,
    poly_normal,
)
from surefit.course.words import generate_text, get_ntp_weights

__all__ = [
    "contour_plot",
    "cross_entropy",
    "generate_text",
    "get_ntp_weights",
    "linear_gd",
    "linear_normal",
    "load_logistic_data",
    "load_ntp_data",
    "load_random_embeddings",
    "load_reg_data",
    "load_xor_data",
    "logistic",
    "logistic_vs_ols",
    "plot_linear",
    "plot_poly",
    "poly_gd",
    "poly_normal",
    "poly_xor",
]
