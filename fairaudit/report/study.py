"""What a study found, in sentences, and which of its models each chart follows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from fairaudit.wording import counted, exact, listed, number, pct, points

Part = Mapping[str, Any]

#: A gap out of fold this many times epsilon is worth a warning.
_OVERSHOOT = 1.5


def study_findings(data: Part, confidence: float) -> list[str]:
    """The summary, with what would mislead most if it were missed coming first."""
    confirmation = data["confirmation"]
    return [
        *([confirmation_sentence(confirmation, data["metric_name"], confidence)] if confirmation else []),
        *_alternatives(data),
        *_picks(data),
        *_missing(data),
        *_overshoot(data),
        *[levelling_sentence(data, one) for one in data["levelling_down"] if one["name"] in data["featured"]][:1],
    ]


def confirmation_sentence(found: Part, metric_name: str, confidence: float) -> str:
    limit = f"{metric_name.lower()} gap is within {exact(100 * found['epsilon'])} points"
    level, aside = f"{exact(100 * confidence)}% confidence", counted(found["set_aside"], "row")
    if best := found["confirmed"]:
        idle = best["accuracy"] is not None and best["accuracy"] <= found["constant_accuracy"]
        return (
            f"Confirmed with {level}: {best['name']} is a model whose {limit}. On {aside} set aside its gap was "
            f"{points(best['gap'])} (at most {points(best['gap_high'])}) and its accuracy {pct(best['accuracy'])}"
            f"{', no better than the constant classifier' if idle else ''}."
        )
    return f"Not confirmed: {aside} set aside cannot show with {level} that any model's {limit}. {_why_not(found)}"


def _why_not(found: Part) -> str:
    nearest = found["nearest"]
    if not nearest:
        return "No learner found a model to test, other than a constant classifier."
    if found["undefined"] or nearest["gap"] is None:
        groups = listed(found["undefined"]) or "all but one group"
        return f"A rate is 0 out of 0 for {groups}. Add data, or set small groups aside with --min-group-size."
    gap = f"{points(nearest['gap'])} (at most {points(nearest['gap_high'])})"
    closest = f"The nearest, {nearest['name']}, had a gap of {gap}."
    if not found["rows_needed"]:
        return f"{closest} More rows to test it on would not help: try a simpler learner, or a larger epsilon."
    return (
        f"{closest} About {number(found['rows_needed'])} rows in all could show it; there are {number(found['rows'])}."
    )


def _place(model: Part) -> str:
    gap = "an undefined gap" if model["gap"] is None else f"a gap of {points(model['gap'])} points"
    return f"{pct(model['accuracy'])} accurate with {gap}"


def _picks(data: Part) -> Iterator[str]:
    models, constant = {one["name"]: one for one in data["candidates"]}, data["constant"]
    if not models:
        yield "No learner gave a model on every fold."
        return
    scope = f"{data['metric_name'].lower()} by {data['attribute']}"
    if len(models) == 1:
        (only,) = models.values()
        yield f"Out of fold, {only['name']} is {_place(only)} in {scope}."
    elif data["picks"]:
        roles = defaultdict(list)
        for role, name in data["picks"].items():
            roles[name].append(f"the {role}")
        said = [f"{listed(some)} is {name}, {_place(models[name])}" for name, some in roles.items()]
        yield f"Of {len(models)} models judged out of fold on {scope}, {'; '.join(said)}."
    baseline = f"the constant classifier, which is {pct(constant['accuracy'])} accurate"
    picked = [models[name] for name in dict.fromkeys(data["picks"].values())]
    if not picked:
        yield "There is no pick: every model found is a constant classifier, on some folds or on all the rows."
    elif weak := [one["name"] for one in picked if one["accuracy_low"] <= constant["accuracy"]]:
        yield f"{listed(weak)} {'is' if len(weak) == 1 else 'are'} not clearly more accurate than {baseline}."


def _alternatives(data: Part) -> Iterator[str]:
    for own in data["own"][:3] if data["candidates"] else ():
        found = [one for one in data["alternatives"] if one["baseline"] == own["name"]]
        if not found:
            if own["gap"] is not None:
                yield f"No model found has a smaller {data['metric_name'].lower()} gap than {own['name']}."
            continue
        best = found[0]
        change, low, high = (best[f"accuracy_change{part}"] for part in ("", "_low", "_high"))
        yield (
            f"Against {own['name']}, {best['name']} narrows the {data['metric_name'].lower()} gap by "
            f"{points(-best['gap_change'])} points{'' if best['clearly_fairer'] else ', which chance could explain,'} "
            f"and {'gains' if change >= 0 else 'loses'} {points(abs(change))} points of accuracy "
            f"(the change is between {points(low)} and {points(high)})."
        )


def _missing(data: Part) -> Iterator[str]:
    for failure in data["failures"]:
        yield f"Models of {failure['learner']} are missing. {failure['reason']}"
    if infeasible := [one["name"] for one in data["dropouts"] if one["kind"] == "infeasible"]:
        yield f"Nothing met the constraint on every fold for {listed(infeasible, 4)}."


def _overshoot(data: Part) -> Iterator[str]:
    limited = [one for one in data["candidates"] if one["name"] in data["featured"] and one["epsilon"] is not None]
    if any(one["gap"] is None or one["gap"] > _OVERSHOOT * one["epsilon"] for one in limited):
        yield "Epsilon limits the gap on the training rows only, and out of fold the gap is well above it."
    if len(data["candidates"]) > 1 and data["picks"]:
        advice = "" if data["confirmation"] else " --confirm tests a gap on rows set aside."
        yield f"The picks were chosen on the folds that score them, so their figures flatter them.{advice}"


def roles_of(data: Part, name: str) -> list[str]:
    """The picks that a model is. The only model of a study was not picked from anything."""
    return [role for role, picked in data["picks"].items() if picked == name and len(data["candidates"]) > 1]


def levelling_sentence(data: Part, one: Part) -> str:
    return (
        f"{one['name']} closes the gap only by serving a group worse: the {data['rates'][one['rate']].lower()} of "
        f"the {one['group']} group goes from {pct(one['before'])} to {pct(one['after'])}, and that of the "
        f"{one['other']} group from {pct(one['other_before'])} to {pct(one['other_after'])}."
    )


def epsilon_sweep(data: Part, learner: str) -> list[Part]:
    """A learner's models by epsilon, at the parameters of its best trade-off."""
    series = _best(data, learner)["series"]
    return [one for one in data["candidates"] if one["series"] == series]


def complexity_sweep(data: Part, learner: str) -> list[Part]:
    """A learner's models by its swept parameters, at the epsilon of its best trade-off. With none swept, by size."""
    best, models = _best(data, learner), [one for one in data["candidates"] if one["learner"] == learner]
    if best["params"]:
        return [one for one in models if one["epsilon"] == best["epsilon"]]
    sized = {one["size"]: one for one in models if one["size"] is not None}
    return [sized[size] for size in sorted(sized)]


def _best(data: Part, learner: str) -> Part:
    models: list[Part] = [one for one in data["candidates"] if one["learner"] == learner]
    return max(
        models, key=lambda one: (not one["constant"], one["accuracy"] - (1 if one["gap"] is None else one["gap"]))
    )
