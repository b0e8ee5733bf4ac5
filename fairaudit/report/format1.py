"""Open an audit of format 1: fill in what format 2 added, and keep the verdicts that it was written with.

It has no checksum. So its keys are checked against the lists here, and its verdicts against its own intervals.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from fairaudit.columns.outcomes import Words
from fairaudit.core.plain import copied
from fairaudit.core.verdicts import Verdict, judge, worst
from fairaudit.report.phrases import decision_phrases, outcome_phrases
from fairaudit.report.schema import Attribute, Cut, Document, Phrases

_GAP = "value low high verdict"
_FIGURES = "accuracy accuracy_low accuracy_high gap gap_low gap_high"

# The keys of the parts that the document's types leave open. A star stands for every entry.
_KEYS = {
    "models.*.attributes.*.gaps.*": f"{_GAP} rate pair evidence undefined too_small",
    "models.*.attributes.*.gaps.*.evidence": "rate pair values people low high p_value p_adjusted",
    "analyses.*": "title findings",
    "analyses.ll144": "auditor audit_date distribution_date data_source exclusion_reason tables categories",
    "analyses.ll144.tables.*": "model attribute measure median people unknown unassessed weighted highest verdict",
    "analyses.ll144.categories.*": "model attribute category people share selected rate excluded impact_ratio low high "
    "below_four_fifths verdict p_value p_adjusted shortfall shortfall_to_four_fifths",
    "analyses.comparison": "models gaps differences",
    "analyses.comparison.models.*": "model people selection_rate accuracy accuracy_low accuracy_high constant",
    "analyses.comparison.gaps.*": f"model attribute metric name {_GAP}",
    "analyses.comparison.differences.*": "model baseline attribute measure paired name difference low high verdict",
    "analyses.scores": "tolerance metrics models auc roc calibration distribution thresholds",
    "analyses.scores.models.*": "model people auc low high standard_error negatives positives labelled discrete "
    "probability rule cutoff selected tied top",
    "analyses.scores.auc.*": "model attribute group people mean_score base_rate auc low high standard_error "
    "negatives positives",
    "analyses.scores.roc.*": "model attribute group fpr tpr",
    "analyses.scores.calibration.*": "model attribute group start end people mean_score observed low high",
    "analyses.scores.distribution.*": "model attribute group start end people share",
    "analyses.scores.thresholds.*": "model attribute threshold chosen selection_rate sp",
    "analyses.unknowns": "counts bounds",
    "analyses.unknowns.counts.*": "model attribute unknown share intersection",
    "analyses.unknowns.bounds.*": "model attribute measure name value verdict best worst exact worst_verdict "
    "pass_depends fail_depends",
    "analyses.strata": "control strata unknown gaps pooled within groups",
    "analyses.strata.gaps.*": f"model attribute metric name overall overall_verdict intersection {_GAP} doubt "
    "failing_strata",
    "analyses.strata.pooled.*": "model attribute rate group reference name strata overlap overall difference "
    "low high ratio ratio_low ratio_high odds_ratio odds_ratio_low odds_ratio_high statistic p_value p_homogeneity "
    "change established unanimous p_adjusted",
    "analyses.strata.within.*": f"model attribute stratum metric people {_GAP}",
    "analyses.strata.groups.*": "model attribute stratum group people selected selection_rate impact_ratio",
    "analyses.subgroups": "seed searches confirmed",
    "analyses.subgroups.searches.*": "model searched held_out conditions left_out tested",
    "analyses.subgroups.confirmed.*": "model rate subgroup name conditions sensitive people share value rest "
    "difference low high p_value p_adjusted beyond_tolerance",
    "analyses.proxies": "seed features together",
    "analyses.proxies.features.*": "attribute feature group strength auc low high gives_away",
    "analyses.proxies.together.*": "attribute group strength auc low high gives_away held_out too_small",
    "study": "metric metric_name attribute rates folds seed epsilons time_limit unlabelled unconstrained featured "
    "picks refitted passed_over candidates constant own alternatives levelling_down levelling_judged dropouts "
    "failures confirmation findings",
    "study.candidates.*": f"name learner series epsilon params {_FIGURES} gaps training_accuracy training_gap size "
    "constant_folds constant rates frontier reference",
    "study.own.*": f"name {_FIGURES} gaps",
    "study.constant": f"name {_FIGURES} gaps",
    "study.confirmation": "epsilon rows set_aside constant_accuracy confirmed nearest rows_needed too_small undefined "
    "candidates dropouts model",
}


def _at(values: Any, path: str) -> Iterator[Any]:
    """Whatever stands at a dotted path. What is absent or null is passed over."""
    step, _, rest = path.partition(".")
    entries = values if isinstance(values, list) else []
    if isinstance(values, dict):
        entries = list(values.values()) if step == "*" else [values.get(step)]
    for entry in (entry for entry in entries if entry is not None):
        yield from _at(entry, rest) if rest else [entry]


def _each(values: Any, path: str) -> list[dict[str, Any]]:
    return [entry for entry in _at(values, path) if isinstance(entry, dict)]


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """A copy with every key of format 2. Whatever is missing from it stays so, for its types to refuse."""
    for path, keys in _KEYS.items():
        for entry in _at(stored, path):
            if lacking := [key for key in keys.split() if not isinstance(entry, dict) or key not in entry]:
                raise ValueError(f"`{lacking[0]}` is missing - at `$.{path}`")
    for scores in _each(stored, "analyses.scores"):
        drawn = {*scores["metrics"], *["accuracy"] * any(_at(scores, "models.*.labelled"))}
        if any(drawn - row.keys() for row in _each(scores, "thresholds.*")):
            raise ValueError("a figure is missing - at `$.analyses.scores.thresholds`")
    doc = copied(stored) | {"plan": None}
    doc["about"] = dict.fromkeys(("title", "client", "period", "auditor", "audit_date"))
    label = None
    for data in _each(doc, "data"):
        label = msgspec.convert(data.get("label"), Words | None)
        outcome = outcome_phrases(label, (), msgspec.convert(data.get("phrases"), Phrases | None))
        data |= {"persons": None, "outcome": outcome} | {key: [] for key in ("cautions", "markers", "filters", "sides")}
    favorable = next(_at(doc, "settings.favorable"), None)
    for settings in _each(doc, "settings"):
        settings |= {"max_ratio": None, "min_impact": 0.8, "unknowns": "ignore"}
        settings["standard"] = "ll144" if _each(doc, "analyses.ll144") else None
        settings["checks"] = [*next(iter(_each(doc, "metrics")), ()), *["impact"] * bool(favorable)]
        for metric in _each(doc, "metrics.*"):
            metric["tolerance"] = settings.get("tolerance")
    for model in _each(doc, "models.*"):
        _upgrade_model(model, label, favorable)
    for finding in _each(doc, "summary.*.findings.*"):
        finding["gist"] = finding.get("text")
        finding |= {"lead": next(_at(finding, "metrics.*"), ""), "details": [], "repeated_by": []}
    for analysis in _each(doc, "analyses.ll144"):
        analysis["data_explanation"] = None
    return doc


def _upgrade_model(model: dict[str, Any], label: Words | None, favorable: Any) -> None:
    for cut in _each(model, "selection"):
        cut |= {"lowest": False, "strict": cut.get("rule") == "median", "score_range": None}
    words = msgspec.convert(model.get("prediction"), Words | None)
    model["decision"] = decision_phrases(words, msgspec.convert(model.get("selection"), Cut | None), label)
    model |= {"inverted": False, "off_scale": False, "classes": 1, "part": None, "benefit": favorable}
    for attribute in _each(model, "attributes.*"):
        attribute |= {"only_reference": False, "unknown_group": None, "rulings": {}}
        for group in _each(attribute, "groups.*"):
            group |= {"persons": group.get("n"), "verdicts": {}}
        for impact in _each(attribute, "impact"):
            impact |= {"low": None, "evidence": None, "doubts": []}


def check_format_1(doc: Document) -> None:
    """Raise ValueError where a verdict is not the one that the rules of format 1 give."""
    for model in doc.models:
        for attribute in model.attributes:
            if attribute.gaps.keys() != doc.metrics.keys() or bool(attribute.impact) != bool(doc.settings.favorable):
                raise ValueError(f"a check by {attribute.name} is missing")
            if any(group.rates.keys() != doc.rates.keys() for group in attribute.groups):
                raise ValueError(f"a rate by {attribute.name} is missing")
            for key, stored, due in _verdicts(attribute, doc.settings.tolerance):
                if stored != due:
                    raise ValueError(
                        f"{key} by {attribute.name} has the verdict {stored!r}, but its figures give {due!r}"
                    )
    known = {model.name for model in doc.models if model.learner}
    if (doc.study and not known.issuperset(map(str, doc.study["featured"]))) or len(doc.featured) != len(doc.summary):
        raise ValueError("a model is missing")
    for model, said in zip(doc.featured, doc.summary, strict=True):
        checks = {(one.name, key): check.verdict for one in model.attributes for key, check in one.checks.items()}
        told = {(found.attribute, key): found.verdict for found in said.findings for key in found.metrics}
        if said.verdict != worst(checks.values()) or told != checks:
            raise ValueError(f"the summary of {model.name} does not match its verdicts")


def _verdicts(attribute: Attribute, tolerance: float) -> Iterator[tuple[str, Verdict, Verdict]]:
    """Each check's name, its stored verdict, and the one that is due."""
    for key, gap in attribute.gaps.items():
        due = "undefined" if gap.low is None else judge(gap.low, 1 if gap.high is None else gap.high, tolerance)
        yield key, gap.verdict, "inconclusive" if due == "pass" and gap.undefined else due
    if attribute.impact:
        rated = [group.impact for group in attribute.groups if group.impact]
        for one in rated:
            due = "undefined" if one.low is None or one.high is None else judge(1 - one.high, 1 - one.low, 1 - 0.8)
            yield "an impact ratio", one.verdict, due
        due = worst(one.verdict for one in rated)
        yield (
            "impact",
            attribute.impact.verdict,
            "inconclusive" if attribute.impact.highest and due == "undefined" else due,
        )
