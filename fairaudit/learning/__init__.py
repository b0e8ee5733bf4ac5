"""What a learner is built from. Plugins import these names, and nothing deeper."""

from fairaudit.core.constraint import Constraint, confusion
from fairaudit.core.inequalities import Inequality, Limit
from fairaudit.core.linear_rows import LinearRows
from fairaudit.learning.aiming import Drift
from fairaudit.learning.base import FairClassifier
from fairaudit.learning.checked import blaming, fit_checked
from fairaudit.learning.encoding import Encoder, Feature
from fairaudit.learning.factory import learner_name, make_learner, parameter_names
from fairaudit.learning.inputs import InputCounts, InputWarning, unchecked_inputs
from fairaudit.learning.parameters import check_choice, check_number
from fairaudit.learning.posing import Preparation
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.rounding import roundest
from fairaudit.learning.scorers import Forest, Linear, Scorer, Tree
from fairaudit.learning.sql import Sql
from fairaudit.learning.threshold import ThresholdClassifier, best_threshold, no_threshold
from fairaudit.learning.training import TrainingRows, read_training
from fairaudit.learning.withholding import Finding
from fairaudit.learning.wrapper import SklearnLearner, fit_estimator
from fairaudit.metrics import CELLS, Metric, Rate

__all__ = [
    "CELLS",
    "Constraint",
    "Description",
    "Drift",
    "Encoder",
    "FairClassifier",
    "Feature",
    "Finding",
    "Forest",
    "Inequality",
    "InputCounts",
    "InputWarning",
    "Limit",
    "Linear",
    "LinearRows",
    "Metric",
    "Preparation",
    "Problem",
    "Rate",
    "Scorer",
    "SklearnLearner",
    "Sql",
    "ThresholdClassifier",
    "TrainingRows",
    "Tree",
    "best_threshold",
    "blaming",
    "check_choice",
    "check_number",
    "confusion",
    "fit_checked",
    "fit_estimator",
    "learner_name",
    "make_learner",
    "no_threshold",
    "parameter_names",
    "read_training",
    "roundest",
    "unchecked_inputs",
]
