"""An example plugin. Every audit imports this module, so heavy libraries are imported only by the others."""

from dataclasses import dataclass
from importlib.resources import files

import fairaudit
from fairaudit.spec import Options, option, values
from fairaudit_reductions import errors

FAIRAUDIT_CONTRACT = 2


@dataclass(frozen=True, kw_only=True)
class Amount(Options):
    amount: str | None = option(None, values.text, "Compare the groups' means of this amount, such as a price.", "COL")
    amount_tolerance: float | None = option(None, values.number(0), "The largest difference in it that passes.", "D")


def needs(spec):
    column = spec.section(Amount).amount
    return fairaudit.Needs(columns=(column,)) if column else None


@fairaudit.hookimpl
def fairaudit_analyses():
    return [
        fairaudit.Analysis(
            "amounts",
            "Differences in an amount",
            "fairaudit_reductions.amounts:compare_amounts",
            "Each group's mean of an amount, such as a loan's price",
            options=Amount,
            needs=needs,
            checks=("amount",),
            template=files(__name__).joinpath("amounts.html.j2").read_text("utf-8"),
            charts={"differences": "fairaudit_reductions.amounts:draw"},
            example={"amount": "price"},
        )
    ]


@fairaudit.hookimpl
def fairaudit_learners():
    return [
        fairaudit.Learner(
            "expgrad", "fairaudit_reductions.learner:Reduction", "fairlearn's ExponentiatedGradient over trees"
        )
    ]


@fairaudit.hookimpl
def fairaudit_metrics():
    missed = fairaudit.Rate("missed_share", "Share of errors that are false negatives", ["fn"], ["fn", "fp"])
    return [
        fairaudit.Metric(
            "te",
            "Treatment equality",
            [missed],
            "Errors lean the same way in each group. It suits decisions where one error harms the person and the "
            "other helps them.",
        )
    ]


@fairaudit.hookimpl
def fairaudit_sections():
    return [fairaudit.Section("errors", "Who bears the errors", errors.build, errors.TEMPLATE)]
