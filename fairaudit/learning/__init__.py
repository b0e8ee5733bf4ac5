"""What a learner is built from. Plugins import these names, and nothing deeper."""

from fairaudit.core.constraint import Constraint, confusion
from fairaudit.learning.base import FairClassifier
from fairaudit.learning.checked import blaming, fit_checked
from fairaudit.learning.encoding import Encoder, Feature
from fairaudit.learning.factory import learner_name, make_learner, parameter_names
from fairaudit.learning.parameters import check_number
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.scorers import Forest, Linear, Scorer, Tree
from fairaudit.learning.threshold import ThresholdClassifier, best_threshold, no_threshold
from fairaudit.learning.wrapper import SklearnLearner, fit_estimator
from fairaudit.metrics import CELLS, Metric, Rate

__all__ = [
    "CELLS",
    "Constraint",
    "Description",
    "Encoder",
    "FairClassifier",
    "Feature",
    "Forest",
    "Linear",
    "Metric",
    "Problem",
    "Rate",
    "Scorer",
    "SklearnLearner",
    "ThresholdClassifier",
    "Tree",
    "best_threshold",
    "blaming",
    "check_number",
    "confusion",
    "fit_checked",
    "fit_estimator",
    "learner_name",
    "make_learner",
    "no_threshold",
    "parameter_names",
]
