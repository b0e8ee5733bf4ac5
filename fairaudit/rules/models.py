"""Rule lists and rule sets: models that predict, and say which rule decided and how well it did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.column import Columns
from fairaudit.errors import InputError
from fairaudit.learning import Description, Problem
from fairaudit.rules.conditions import Condition, Rule
from fairaudit.rules.kernels import Floats, Ints

#: How far from 0.5 the probability of a rule stays when it predicts against its majority.
_MARGIN = 1e-6
_AGAINST = "against its majority"
#: With more groups than this, the report's table leaves out the figures by group.
_GROUPS_SHOWN = 6


@dataclass(frozen=True, eq=False, repr=False)
class RuleModel:
    """Rules in order and a default label. The first rule that covers a row decides it.

    Attributes:
        classes: The words for label 0 and label 1.
        counts: (rules + 1, groups + 1, 2) training rows by rule, group and label. The default is the last
            rule, and rows in no group are the last group.
    """

    rules: tuple[Rule, ...]
    default: int
    classes: tuple[str, ...]
    group_names: tuple[str, ...]
    counts: Ints

    #: How the first rule begins when printed, then each other rule.
    _openings: ClassVar[tuple[str, str]]

    @classmethod
    def _counted(cls, rules: Sequence[Rule], default: int, problem: Problem, overlap: bool) -> Self:
        """Count each rule's training rows: with ``overlap`` all it covers, and else those it decides."""
        n_groups = len(problem.group_names)
        block = 2 * np.where(problem.groups < 0, n_groups, problem.groups) + problem.y
        columns, left = Columns(problem.X), np.ones(len(block), dtype=bool)
        counts = []
        for rule in rules:
            covered = rule.on(columns)
            counts.append(np.bincount(block[covered if overlap else covered & left], minlength=2 * n_groups + 2))
            left &= ~covered
        counts.append(np.bincount(block[left], minlength=2 * n_groups + 2))
        words = (tuple(map(str, problem.classes)), tuple(map(str, problem.group_names)))
        return cls(tuple(rules), int(default), *words, np.reshape(counts, (len(counts), -1, 2)))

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
        return self._precision(self.counts.sum(axis=1))

    def _precision(self, counts: Ints) -> Floats:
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
        """(rows, 2): the deciding rule's training precision for its label, but always above one half."""
        sure = np.fmax(self.precision, 0.5 + _MARGIN)
        positive = np.where(self.labels == 1, sure, 1 - sure)[self.apply(X)]
        return np.column_stack([1 - positive, positive])

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        """The rule that decides each row, in words."""
        words = [f"rule {number}: {rule}" for number, rule in enumerate(self.rules, start=1)]
        return np.array([*words, "no rule applies"], dtype=object)[self.apply(X)]

    def table(self) -> pd.DataFrame:
        """A row for each rule and the default: its training support and precision, overall and by group."""
        totals = self.counts.sum(axis=1)
        table: dict[str, Any] = {
            "rule": [*map(str, self.rules), "otherwise" if self.rules else "always"],
            "prediction": [self.classes[label] for label in self.labels],
            "support": totals.sum(axis=1),
            "precision": self.precision,
            "against_majority": self.precision < 0.5,
        }
        for group, name in enumerate(self.group_names):
            table[f"support: {name}"] = self.counts[:, group].sum(axis=1)
            table[f"precision: {name}"] = self._precision(self.counts[:, group])
        return pd.DataFrame(table, index=pd.RangeIndex(1, len(self) + 2))

    def describe(self, notes: Sequence[str] = ()) -> Description:
        """The model as a report shows it, with these sentences under it."""
        table = self.table()
        against = table.pop("against_majority")
        table["prediction"] += np.where(against, f" ({_AGAINST})", "")
        openings = [f"{self._openings[index > 0]} " for index in range(len(self))]
        table["rule"] = table["rule"].radd([*openings, ""])
        if not 1 < len(self.group_names) <= _GROUPS_SHOWN:
            table = table[["rule", "prediction", "support", "precision"]]
        notes = list(notes)
        if against.any():
            notes.append(
                f"A rule marked “{_AGAINST}” is wrong on most of its training rows: "
                "it gives up accuracy to meet the constraint."
            )
        rows = table.round(3).astype(object).where(table.notna(), None).to_numpy().tolist()
        return Description(
            text=str(self),
            columns=[name[0].upper() + name[1:] for name in table.columns],
            rows=rows,
            notes=notes,
            size=sum(len(rule.conditions) for rule in self.rules),
            features_per_row=[*(rule.features for rule in self.rules), ()],
        )

    def __repr__(self) -> str:
        first, later = self._openings
        starts = [f"{later if index else first} {rule} then" for index, rule in enumerate(self.rules)]
        starts.append("else" if self.rules else "always")
        return "\n".join(
            f"{start} {self.classes[label]}" + (f"  ({_AGAINST})" if precision < 0.5 else "")
            for start, label, precision in zip(starts, self.labels, self.precision, strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""
        return {
            "kind": type(self).__name__,
            "rules": [rule.to_dict() for rule in self.rules],
            "default": self.default,
            "classes": list(self.classes),
            "groups": list(self.group_names),
            "counts": self.counts.tolist(),
        }

    @staticmethod
    def from_dict(state: Mapping[str, Any]) -> "RuleModel":
        """The list or set that ``to_dict`` wrote."""
        kind = {"RuleList": RuleList, "RuleSet": RuleSet}[state["kind"]]
        rules = tuple(Rule.from_dict(rule) for rule in state["rules"])
        classes, groups = tuple(map(str, state["classes"])), tuple(map(str, state["groups"]))
        counts = np.array(state["counts"], dtype=np.int64)
        if counts.shape != (len(rules) + 1, len(groups) + 1, 2) or len(classes) != 2 or state["default"] not in (0, 1):
            raise InputError("The saved rules do not match their counts and classes. Fit the model again.")
        return kind(rules, int(state["default"]), classes, groups, counts)


class RuleList(RuleModel):
    """If, else if, else. A rule's support is the rows that reach it and meet it."""

    _openings = ("if", "else if")

    @classmethod
    def of(cls, rules: Sequence[Rule], default: int, problem: Problem) -> Self:
        """A list of these rules, with its figures counted on the problem's training rows."""
        return cls._counted(rules, default, problem, overlap=False)


class RuleSet(RuleModel):
    """One class where any rule holds, and else the other. A rule's support is every row that meets it.

    The rules stand in order of precision, so a row that meets several is put down to the most precise.
    """

    _openings = ("if", "or if")

    @classmethod
    def of(cls, antecedents: Iterable[Sequence[Condition]], label: int, problem: Problem) -> Self:
        """A set that predicts ``label`` where any antecedent holds, counted on the training rows."""
        model = cls._counted([Rule(part, label) for part in antecedents], 1 - label, problem, overlap=True)
        order = np.argsort(-model.precision[:-1], kind="stable")
        return replace(model, rules=tuple(model.rules[i] for i in order), counts=model.counts[[*order, -1]])

    @property
    def label(self) -> int:
        """The label that the rules predict."""
        return 1 - self.default
