"""Next-word prediction: train a model on your own text, then generate, suggest and evaluate."""

from surefit.text.corpus import Corpus
from surefit.text.evaluation import Evaluation
from surefit.text.model import PromptWarning, Suggestion, TextModel
from surefit.text.training import train

__all__ = ["Corpus", "Evaluation", "PromptWarning", "Suggestion", "TextModel", "train"]
