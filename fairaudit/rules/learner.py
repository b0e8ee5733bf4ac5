"""What a search for sensible rules is given: its conditions, the limits on a rule, and the words for them."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

from fairaudit.errors import opt
from fairaudit.learning import Problem, check_choice, check_number
from fairaudit.rules.binarizer import Binarizer
from fairaudit.rules.bitsets import BitTable
from fairaudit.rules.classifier import RuleClassifier
from fairaudit.rules.models import RuleModel
from fairaudit.rules.sense import RuleLimits, as_cuts, default_rule_rows, majority_odds

Model = TypeVar("Model", bound=RuleModel)


@dataclass(kw_only=True, eq=False, repr=False)
class RuleLearner(RuleClassifier):
    """A rule learner that takes on ``min_rule_rows``, ``labels``, ``monotone`` and ``class_weight``.

    Parameters:
        min_rule_rows: The fewest training rows that a rule, or the default, decides. None follows the table's size.
        labels: "majority" gives each rule the label of most of its rows. "free" lets the search choose.
    """

    min_rule_rows: int | None = None
    labels: str | None = "majority"

    supports: ClassVar[tuple[str, ...]] = ("monotone", "class_weight")

    def check_params(self) -> None:
        super().check_params()
        check_number("min_rule_rows", self.min_rule_rows, 1, integer=True, optional=True)
        check_choice("labels", self.labels or "majority", ("majority", "free"))
        self.binarizer().check_params()

    @property
    def as_published(self) -> bool:
        """Whether the papers' problem is asked for. Defaults are then the papers' too."""
        return self.holds_on == "training" and self.min_rule_rows == 1

    def binarizer(self) -> Binarizer:
        return Binarizer()

    def bit_table(self, problem: Problem) -> tuple[BitTable, bool]:
        """The problem's rows under the binariser's conditions, and whether it kept all that it found."""
        least = 1 if self.as_published else problem.least_rows
        binarizer = self.binarizer().set_params(min_rows=least).fit(problem.X, problem.y)
        conditions = as_cuts(binarizer.conditions_, problem.monotone)
        table = BitTable.of(conditions, problem.X, problem.y, problem.groups, len(problem.group_names))
        return table, len(conditions) == binarizer.n_found_

    def rule_limits(self, problem: Problem) -> RuleLimits:
        """Which rows a rule may give which label. With ``labels=None``, the papers' problem has free labels."""
        rows = min(len(problem.y), int(self.min_rule_rows or default_rule_rows(problem.y)))
        free = self.labels == "free" or (self.labels is None and self.as_published)
        return RuleLimits(rows) if free else RuleLimits(rows, *majority_odds(problem))

    def marked(self, model: Model) -> Model:
        """A model whose table says which of its columns it may only read because it was allowed to."""
        read = {name for rule in model.rules for name in rule.features}
        allowed = getattr(self, "proxies_", ())
        return replace(model, proxies={one.column: one.reason for one in allowed if one.column in read})

    def limits_in_words(self, problem: Problem) -> str:
        """What a model had to meet, for a certificate to say which problem it is about."""
        limits, constraint = self.rule_limits(problem), problem.constraint
        weights = " and ".join(f"{weight:.3g}" for weight in problem.class_weights)
        parts = {
            f"{constraint}": constraint.constrains,
            "majority labels": limits.most_odds < math.inf,
            f"at least {limits.min_rows:,} rows to a rule": limits.min_rows > 1,
            f"monotone in {', '.join(problem.monotone)}": problem.monotone,
            f"false positives and false negatives weighing {weights}": len(set(problem.class_weights)) > 1,
        }
        return "; ".join(words for words, applies in parts.items() if applies)

    def remedies(self, problem: Problem) -> str:
        """What to relax where no model meets those limits, as the start of a sentence."""
        limits, constraint = self.rule_limits(problem), problem.constraint
        parts = {
            f"raise {opt('epsilon')}, merge small groups": constraint.limits,
            f"change {opt('top')}": constraint.top is not None,
            "set labels to free": limits.most_odds < math.inf,
            "lower min_rule_rows": limits.min_rows > 1,
        }
        return "You can " + ", ".join(words for words, applies in parts.items() if applies)


def known_rules(problem: Problem, table: BitTable) -> list[tuple[int, ...]]:
    """The rules of ``problem.start``, as indices of a table's conditions. There are none unless it has them all."""
    rules = getattr(getattr(problem.start, "rules_", None), "rules", ())
    places = {condition: index for index, condition in enumerate(table.conditions)}
    known = [tuple(sorted(places.get(condition, -1) for condition in rule.conditions)) for rule in rules]
    return [] if any(-1 in rule for rule in known) else known
