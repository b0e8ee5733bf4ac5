"""What an analysis is written with: its inputs, its result, and the audit's own intervals.

``fairaudit.Analysis`` declares one. The modules beside this one are those that come with fairaudit.
"""

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Check, Result, by_model, table
from fairaudit.columns.groups import Attribute
from fairaudit.core.intervals import Interval, critical, difference, ratio, wilson
from fairaudit.core.people import Decisions, People
from fairaudit.core.significance import holm
from fairaudit.core.table import Proportions
from fairaudit.core.verdicts import judge
from fairaudit.wording import group_name

__all__ = [
    "Attribute",
    "Check",
    "Decisions",
    "Inputs",
    "Interval",
    "People",
    "Proportions",
    "Result",
    "by_model",
    "critical",
    "difference",
    "group_name",
    "holm",
    "judge",
    "ratio",
    "table",
    "wilson",
]
