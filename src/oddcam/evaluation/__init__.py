"""The field's metrics for a detector on labelled footage."""

from oddcam.evaluation.result import Evaluation
from oddcam.evaluation.run import evaluate

__all__ = ["Evaluation", "evaluate"]
