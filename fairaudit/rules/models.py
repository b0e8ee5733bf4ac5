"""Rule lists and rule sets: models that predict, and say which rule decided and how well it did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.column import Columns
from fairaudit.errors import InputError
from fairaudit.learning import Description, Problem, Sql
from fairaudit.rules.conditions import Condition, Rule
from fairaudit.rules.kernels import Flags, Floats, Ints
from fairaudit.rules.sense import against_trend, majority_odds
from fairaudit.rules.showing import rule_description, rule_table, rule_text

#: How far from 0.5 the probability of a rule stays when it predicts against its majority.
_MARGIN = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class RuleModel:
    """Rules in order and a default label. The first rule that covers a row decides it.

    Attributes:
        classes: The words for label 0 and label 1.
        counts: (rules + 1, groups + 1, 2) training rows by rule, group and label. The default is the last
            rule, and rows in no group, or alone in theirs, are the last group.
        odds: The positives to each negative from which a negative and a positive rule's rows favour the positive
            label. Both are 1 without ``class_weight`` and ``top``.
        against_trend: For each rule, the places of its conditions that run against their feature's own trend.
        proxies: Columns that would have been withheld, each with the reason, such as "gives away sex".
    """

    rules: tuple[Rule, ...]
    default: int
    classes: tuple[str, ...]
    group_names: tuple[str, ...]
    counts: Ints
    odds: tuple[float, ...] = (1.0, 1.0)
    against_trend: tuple[tuple[int, ...], ...] = ()
    proxies: Mapping[str, str] = field(default_factory=dict)

    #: How the first rule begins when printed, then each other rule.
    openings: ClassVar[tuple[str, str]]

    @classmethod
    def _counted(cls, rules: Sequence[Rule], default: int, problem: Problem, overlap: bool) -> Self:
        """Count each rule's training rows: with ``overlap`` all it covers, and else those it decides."""
        # A group of one would show that person's label and rule.
        shown = np.bincount(problem.groups + 1, minlength=len(problem.group_names) + 1)[1:] != 1
        n_groups = int(shown.sum())
        block = 2 * np.append(np.where(shown, shown.cumsum() - 1, n_groups), n_groups)[problem.groups] + problem.y
        columns, left = Columns(problem.X), np.ones(len(block), dtype=bool)
        counts = []
        for rule in rules:
            covered = rule.on(columns)
            counts.append(np.bincount(block[covered if overlap else covered & left], minlength=2 * n_groups + 2))
            left &= ~covered
        counts.append(np.bincount(block[left], minlength=2 * n_groups + 2))
        marks = against_trend(rules, columns, problem.y)
        words = (tuple(map(str, problem.classes)), tuple(map(str, compress(problem.group_names, shown))))
        return cls(
            tuple(rules),
            int(default),
            *words,
            np.reshape(counts, (len(counts), -1, 2)),
            majority_odds(problem)[::-1],
            marks,
        )

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, index: int) -> Rule:
        return self.rules[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleModel) and self.to_dict() == other.to_dict()

    @property
    def labels(self) -> Ints:
        """The label of each rule, then the default's."""
        return np.array([*(rule.label for rule in self.rules), self.default])

    @property
    def complexity(self) -> int:
        """Rules plus conditions."""
        return sum(1 + len(rule.conditions) for rule in self.rules)

    @property
    def precision(self) -> Floats:
        """For each rule and the default, the share of its training rows that it gets right. NaN with none."""
        return self.precision_of(self.counts.sum(axis=1))

    @property
    def _support_for_label(self) -> Floats:
        """The precision, with the negatives weighed by ``odds``."""
        weights = np.column_stack([np.array(self.odds)[self.labels], np.ones(len(self) + 1)])
        return self.precision_of(self.counts.sum(axis=1) * weights)

    @property
    def against_majority(self) -> Flags:
        """For each rule and the default, whether its training rows favour the other label."""
        return self._support_for_label < 0.5 - _MARGIN**2

    def precision_of(self, counts: NDArray[Any]) -> Floats:
        """The same from other (rules + 1, 2) counts by label, such as one group's."""
        with np.errstate(invalid="ignore"):
            return np.asarray(counts[np.arange(len(counts)), self.labels] / counts.sum(axis=1))

    def apply(self, X: pd.DataFrame) -> Ints:
        """The index of the rule that decides each row. The default's is ``len(self)``."""
        columns, deciding = Columns(X), np.full(len(X), len(self))
        for index in reversed(range(len(self))):
            deciding[self.rules[index].on(columns)] = index
        return deciding

    def predict(self, X: pd.DataFrame) -> Ints:
        """The label of each row: 1 for the positive class."""
        return self.labels[self.apply(X)]

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """(rows, 2): the deciding rule's training precision, by class weight, but always above one half."""
        sure = np.fmax(self._support_for_label, 0.5 + _MARGIN)
        positive = np.where(self.labels == 1, sure, 1 - sure)[self.apply(X)]
        return np.column_stack([1 - positive, positive])

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        """The rule that decides each row, in words."""
        words = [f"rule {number}: {rule}" for number, rule in enumerate(self.rules, start=1)]
        return np.array([*words, "no rule applies"], dtype=object)[self.apply(X)]

    def table(self) -> pd.DataFrame:
        """A row for each rule and the default: its marks, and its training support and precision, also by group."""
        return rule_table(self)

    def describe(self, notes: Sequence[str] = ()) -> Description:
        """The model as a report shows it, with these sentences under it."""
        return rule_description(self, notes)

    def __repr__(self) -> str:
        return rule_text(self)

    def sql(self, columns: Sql) -> str:
        """An SQL condition that holds where the prediction is positive."""
        branches = [(rule.sql(columns), str(rule.label)) for rule in self.rules]
        return f"{Sql.case(branches, str(self.default))} = 1"

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        return {
            "kind": type(self).__name__,
            "rules": [rule.to_dict() for rule in self.rules],
            "default": self.default,
            "classes": list(self.classes),
            "groups": list(self.group_names),
            "counts": self.counts.tolist(),
            "odds": list(self.odds),
            "against_trend": [list(places) for places in self.against_trend],
            "proxies": dict(self.proxies),
        }

    @staticmethod
    def from_dict(state: Mapping[str, Any]) -> "RuleModel":
        """The list or set that ``to_dict`` wrote."""
        kind = {"RuleList": RuleList, "RuleSet": RuleSet}[state["kind"]]
        rules = tuple(Rule.from_dict(rule) for rule in state["rules"])
        classes, groups = tuple(map(str, state["classes"])), tuple(map(str, state["groups"]))
        counts = np.array(state["counts"], dtype=np.int64)
        odds = tuple(map(float, state.get("odds", (1, 1))))
        marks = tuple(
            tuple(range(len(rule.conditions))[place] for place in places)
            for rule, places in zip(rules, state.get("against_trend", ()), strict=False)
        )
        sound = counts.shape == (len(rules) + 1, len(groups) + 1, 2) and len(classes) == len(odds) == 2
        if not sound or state["default"] not in (0, 1):
            raise InputError("The saved rules do not match their counts and classes. Fit the model again.")
        proxies = {str(name): str(reason) for name, reason in dict(state.get("proxies", {})).items()}
        return kind(rules, int(state["default"]), classes, groups, counts, odds, marks, proxies)


class RuleList(RuleModel):
    """If, else if, else. A rule's support is the rows that reach it and meet it."""

    openings = ("if", "else if")

    @classmethod
    def of(cls, rules: Sequence[Rule], default: int, problem: Problem) -> Self:
        """A list of these rules, with its figures counted on the problem's training rows."""
        return cls._counted(rules, default, problem, overlap=False)


class RuleSet(RuleModel):
    """One class where any rule holds, and else the other. A rule's support is every row that meets it.

    The rules stand in order of precision, so a row that meets several is put down to the most precise.
    """

    openings = ("if", "or if")

    @classmethod
    def of(cls, antecedents: Iterable[Sequence[Condition]], label: int, problem: Problem) -> Self:
        """A set that predicts ``label`` where any antecedent holds, counted on the training rows."""
        model = cls._counted([Rule(part, label) for part in antecedents], 1 - label, problem, overlap=True)
        order = np.argsort(-model.precision[:-1], kind="stable")
        rules, marks = tuple(model.rules[i] for i in order), tuple(model.against_trend[i] for i in order)
        return replace(model, rules=rules, counts=model.counts[[*order, -1]], against_trend=marks)

    @property
    def label(self) -> int:
        """The label that the rules predict."""
        return 1 - self.default
