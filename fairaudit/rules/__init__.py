"""The toolkit for rule learners: conditions from raw columns, bitsets, counting kernels and rule models."""

from fairaudit.rules.binarizer import Binarizer
from fairaudit.rules.bitsets import BitTable, association, equal_rows, pack, unpack
from fairaudit.rules.classifier import RuleClassifier
from fairaudit.rules.compiling import kernel
from fairaudit.rules.conditions import Condition, Rule, evaluate
from fairaudit.rules.kernels import Bits, Flags, Floats, Ints, count, count_each, popcount, tally
from fairaudit.rules.learner import RuleLearner, known_rules
from fairaudit.rules.models import RuleList, RuleModel, RuleSet
from fairaudit.rules.sense import RuleLimits, admits, monotone_labels
from fairaudit.rules.sweeps import Sweep, count_columns, count_of, sweep_of, tally_columns
from fairaudit.rules.terms import (
    RATIO,
    SHARE,
    Terms,
    gap,
    group_rate,
    rate_parts,
    rate_terms,
    set_parts,
    spread,
    violation,
)

__all__ = [
    "RATIO",
    "SHARE",
    "Binarizer",
    "BitTable",
    "Bits",
    "Condition",
    "Flags",
    "Floats",
    "Ints",
    "Rule",
    "RuleClassifier",
    "RuleLearner",
    "RuleLimits",
    "RuleList",
    "RuleModel",
    "RuleSet",
    "Sweep",
    "Terms",
    "admits",
    "association",
    "count",
    "count_columns",
    "count_each",
    "count_of",
    "equal_rows",
    "evaluate",
    "gap",
    "group_rate",
    "kernel",
    "known_rules",
    "monotone_labels",
    "pack",
    "popcount",
    "rate_parts",
    "rate_terms",
    "set_parts",
    "spread",
    "sweep_of",
    "tally",
    "tally_columns",
    "unpack",
    "violation",
]
