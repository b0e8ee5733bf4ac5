"""Rates and metrics, written once as data. The audit, the report and every learner read them here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairaudit.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

#: The order of the confusion cells along the last axis of every array of counts.
CELLS = ("tp", "fp", "fn", "tn")

#: A gap this little above a limit equals it: the excess is floating-point rounding.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Rate:
    """One set of confusion cells as a share of a larger set, such as ``("fp",)`` of ``("fp", "tn")``."""

    key: str
    name: str
    numerator: Sequence[str]
    denominator: Sequence[str]

    def __post_init__(self) -> None:
        for part in ("numerator", "denominator"):
            given = getattr(self, part)
            cells = {given} if isinstance(given, str) else set(given)
            if not cells or not cells <= set(CELLS):
                raise InputError(f"Rate {self.key!r}: the {part} must be cells among {CELLS}, not {given!r}.")
            object.__setattr__(self, part, tuple(cell for cell in CELLS if cell in cells))
        if not set(self.numerator) < set(self.denominator):
            raise InputError(
                f"Rate {self.key!r}: the numerator must be a part of the denominator, so that the rate is a "
                "share. Write fn / fp as fn / (fn + fp)."
            )

    @property
    def masks(self) -> "NDArray[np.int64]":
        """A (2, 4) array of zeros and ones: the numerator's cells, then the denominator's."""
        import numpy as np  # The command reads this module for its help.

        parts = (self.numerator, self.denominator)
        return np.array([[cell in part for cell in CELLS] for part in parts], dtype=np.int64)

    @property
    def needs_labels(self) -> bool:
        """Whether the rate tells a right prediction from a wrong one."""
        parts = (self.numerator, self.denominator)
        return any(("tp" in part) != ("fp" in part) or ("fn" in part) != ("tn" in part) for part in parts)

    @property
    def linear(self) -> bool:
        """Whether the labels alone fix the denominator, which makes the rate linear in the predictions."""
        tp, fp, fn, tn = (cell in self.denominator for cell in CELLS)
        return tp == fn and fp == tn

    @property
    def formula(self) -> str:
        """The rate as it is printed: ``FP / (FP + TN)``."""
        sums = [" + ".join(part).upper() for part in (self.numerator, self.denominator)]
        return " / ".join(f"({text})" if "+" in text else text for text in sums)


@dataclass(frozen=True)
class Metric:
    """A fairness criterion. Its gap is the largest difference between two groups in any one of its rates."""

    key: str
    name: str
    rates: Sequence[Rate]
    description: str = ""

    def __post_init__(self) -> None:
        rates = (self.rates,) if isinstance(self.rates, Rate) else tuple(self.rates)
        if not rates or not all(isinstance(rate, Rate) for rate in rates):
            raise InputError(f"Metric {self.key!r}: rates must be one or more Rate objects.")
        object.__setattr__(self, "rates", rates)

    @property
    def needs_labels(self) -> bool:
        return any(rate.needs_labels for rate in self.rates)

    @property
    def linear(self) -> bool:
        return all(rate.linear for rate in self.rates)


SELECTION = Rate("selection_rate", "Selection rate", ("tp", "fp"), CELLS)
PPV = Rate("ppv", "Positive predictive value", ("tp",), ("tp", "fp"))
NPV = Rate("npv", "Negative predictive value", ("tn",), ("tn", "fn"))
FPR = Rate("fpr", "False positive rate", ("fp",), ("fp", "tn"))
FNR = Rate("fnr", "False negative rate", ("fn",), ("tp", "fn"))
TPR = Rate("tpr", "True positive rate", ("tp",), ("tp", "fn"))
ACCURACY = Rate("accuracy", "Accuracy", ("tp", "tn"), CELLS)
BASE_RATE = Rate("base_rate", "Base rate", ("tp", "fn"), CELLS)

#: The key of the check on impact ratios, and the rate that it compares, by which decision is the favourable one.
IMPACT = "impact"
FAVORED = {"positive": SELECTION, "negative": Rate("rejection_rate", "Rejection rate", ("fn", "tn"), CELLS)}

#: The rates that every audit gives for each group.
RATES = {rate.key: rate for rate in (SELECTION, FPR, FNR, PPV, NPV, TPR, ACCURACY, BASE_RATE)}

METRICS = {
    metric.key: metric
    for metric in (
        Metric(
            "sp",
            "Statistical parity",
            (SELECTION,),
            "Each group is predicted positive equally often. It suits decisions that share out an "
            "opportunity, and labels that may carry past bias.",
        ),
        Metric(
            "pp",
            "Predictive parity",
            (PPV,),
            "A positive prediction is right equally often in each group. It suits a flag that a person will act on.",
        ),
        Metric(
            "pe",
            "Predictive equality",
            (FPR,),
            "People whose outcome is negative are wrongly flagged equally often. It suits decisions where "
            "a flag does harm, such as detention or a fraud check.",
        ),
        Metric(
            "eopp",
            "Equal opportunity",
            (FNR,),
            "People whose outcome is positive are missed equally often. It suits decisions where being "
            "missed does harm, such as hiring, lending or care.",
        ),
        Metric(
            "eodds",
            "Equalized odds",
            (FNR, FPR),
            "Both kinds of error are equally common in each group. It suits decisions where either error does harm.",
        ),
        Metric(
            "cuae",
            "Conditional use accuracy equality",
            (PPV, NPV),
            "Positive and negative predictions are each right equally often in each group. It suits a "
            "prediction that is trusted either way.",
        ),
    )
}
