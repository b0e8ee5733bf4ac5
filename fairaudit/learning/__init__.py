"""What a learner is built from. Plugins import these names, and nothing deeper."""

from fairaudit.core.constraint import Constraint, confusion
from fairaudit.core.inequalities import Inequality, Limit
from fairaudit.core.linear_rows import LinearRows
from fairaudit.learning.aiming import Aim, Drift
from fairaudit.learning.base import FairClassifier
from fairaudit.learning.binning import Bins
from fairaudit.learning.checked import blaming, fit_checked
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.estimators import fit_estimator
from fairaudit.learning.factory import learner_name, make_learner, parameter_names
from fairaudit.learning.features import Feature
from fairaudit.learning.inputs import InputCounts, InputWarning, unchecked_inputs
from fairaudit.learning.parameters import check_choice, check_number
from fairaudit.learning.posing import Posed, Preparation
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.reweighting import ReweightingClassifier
from fairaudit.learning.rounding import roundest
from fairaudit.learning.rounds import Trained
from fairaudit.learning.scorers import Forest, Linear, Scorer, Tree
from fairaudit.learning.sql import Sql
from fairaudit.learning.threshold import ThresholdClassifier
from fairaudit.learning.thresholding import best_threshold, no_threshold
from fairaudit.learning.training import TrainingRows, read_training
from fairaudit.learning.withholding import Finding
from fairaudit.learning.wrapper import SklearnLearner
from fairaudit.metrics import CELLS, Metric, Rate

__all__ = [
    "CELLS",
    "Aim",
    "Bins",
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
    "Posed",
    "Preparation",
    "Problem",
    "Rate",
    "ReweightingClassifier",
    "Scorer",
    "SklearnLearner",
    "Sql",
    "ThresholdClassifier",
    "Trained",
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
