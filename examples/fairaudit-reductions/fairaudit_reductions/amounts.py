"""An analysis that needs the rows: how groups differ in an amount, such as a loan's price."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fairaudit.analyses import Check, Result, by_model, group_name, judge, table
from fairaudit_reductions import Amount

#: A mean of fewer people has no interval.
FEWEST = 5


@dataclass(frozen=True)
class Amounts(Result):
    """``means`` has each group's mean, and its difference from the largest group's, with limits."""

    column: str
    means: pd.DataFrame


def compare_amounts(inputs):
    """Compare the people who got a positive decision, since only they have a price."""
    options = inputs.spec.section(Amount)
    blocks, checks, found = [], [], []
    for model in inputs.models:
        amounts = inputs.numbers(options.amount, model.people)
        counted = (model.predicted == 1) & np.isfinite(amounts)
        sentences = []
        for attribute in model.people.attributes:
            entries = np.flatnonzero(counted & (attribute.codes >= 0))
            means = group_means(amounts[entries], attribute.take(entries), model.people.take(entries))
            block = means | differences(means, inputs.spec.alpha)
            blocks.append({"model": model.name, "attribute": attribute.name} | block)
            checks.append(Check("amount", verdict(block, options.amount_tolerance), model.name, attribute.name))
            sentences += findings(block, attribute.name, options.amount)
        found.append((model.name, sentences))
    means = table(blocks, ["model", "attribute", "group"])
    return Amounts(by_model(found), options.amount, means, checks=tuple(checks))


def group_means(amounts, attribute, people):
    """Weighted means, and their variances. A row may count many people, and a person may have many rows."""
    totals, codes, size = people.totals, attribute.codes, len(attribute.groups)
    weight, units = np.bincount(codes, totals.weight, size), np.bincount(codes, totals.people, size)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.bincount(codes, totals.weight * amounts, size) / weight
        apart = amounts - mean[codes]
        squares = np.bincount(codes, totals.weight_sq * apart**2, size)
        if people.person is not None:
            pairs, pair = np.unique(people.person * size + codes, return_inverse=True)
            squares = np.bincount(pairs % size, np.bincount(pair, totals.weight * apart) ** 2, size)
            units = np.bincount(pairs % size, minlength=size)
        variance = np.where(units >= FEWEST, squares / weight**2 * units / (units - 1), np.nan)
    groups = np.array(attribute.groups, dtype=object)
    return {"group": groups, "people": units.astype(int), "mean": mean, "variance": variance}


def differences(means, alpha):
    """Welch's intervals against the largest group, at a level that allows for their number."""
    people, mean, variance = means["people"], means["mean"], means["variance"]
    largest = people.argmax()
    others = np.arange(len(people)) != largest
    total = variance + variance[largest]
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = total**2 / (variance**2 / (people - 1) + variance[largest] ** 2 / (people[largest] - 1))
    quantile = stdtrit(freedom, 1 - alpha / 2 / max(others.sum(), 1))
    apart, reach = np.where(others, mean - mean[largest], np.nan), np.where(total == 0, 0, quantile * np.sqrt(total))
    return {"reference": means["group"][largest], "difference": apart, "low": apart - reach, "high": apart + reach}


def verdict(block, tolerance):
    """A pass needs every group to be shown within the tolerance, on either side. There is no usual tolerance."""
    if tolerance is None:
        return "undefined"
    limits = zip(block["group"], block["low"], block["high"], strict=True)
    each = {
        judge(max(low, -high), max(high, -low), tolerance) for group, low, high in limits if group != block["reference"]
    }
    if "fail" in each:
        return "fail"
    return "undefined" if each <= {"undefined"} else "pass" if each == {"pass"} else "inconclusive"


def findings(block, attribute, column):
    certain = np.nan_to_num(np.fmax(block["low"], -block["high"]))
    if certain.max() <= 0:
        return []
    i = certain.argmax()
    side = "higher" if block["difference"][i] > 0 else "lower"
    group, reference = (group_name(attribute, name) for name in (block["group"][i], block["reference"]))
    return [
        f"Among people with a positive decision, the mean {column} of {group} is "
        f"{abs(block['difference'][i]):,.2f} {side} than that of {reference}, beyond what chance explains."
    ]


def draw(rows):
    """A Vega-Lite specification: each difference, with its interval."""
    y = {"field": "group", "type": "nominal", "title": None}
    x = {"field": "difference", "type": "quantitative", "title": "Difference"}
    layers = [
        {"mark": "rule", "encoding": {"y": y, "x": x | {"field": "low"}, "x2": {"field": "high"}}},
        {"mark": {"type": "point", "filled": True}, "encoding": {"y": y, "x": x}},
    ]
    return {"data": {"values": rows}, "layer": layers, "height": 24 * len(rows)}
