"""What an auditor is asked after the gaps: scores, Local Law 144, unknowns, strata, subgroups, proxies."""

from collections.abc import Sequence

from fairaudit.analyses.analysis import Analysis
from fairaudit.analyses.comparison import compare_models
from fairaudit.analyses.ll144 import bias_audit
from fairaudit.analyses.marks import mark_proxies
from fairaudit.analyses.request import Request
from fairaudit.analyses.scores import examine_scores
from fairaudit.analyses.strata import compare_within
from fairaudit.analyses.unknowns import bound_unknowns
from fairaudit.core.people import Decisions
from fairaudit.core.results import ModelAudit
from fairaudit.spec.settings import Settings

__all__ = ["Analysis", "Request", "analyze", "compare_models", "mark_proxies"]


def analyze(
    models: Sequence[Decisions], audits: Sequence[ModelAudit], settings: Settings, request: Request
) -> dict[str, Analysis]:
    """Run the analyses that apply, in the report's order. ``audits`` are those of ``models``.

    The two that need numba or scikit-learn are imported only when they are asked for.
    """
    found: dict[str, Analysis] = {}
    if request.standard and models:
        found["ll144"] = bias_audit(models, settings, request)
    if len(models) > 1:
        found["comparison"] = compare_models(models, audits, settings)
    if any(model.scores is not None for model in models):
        found["scores"] = examine_scores(models, audits, settings)
    if unknowns := bound_unknowns(audits, settings):
        found["unknowns"] = unknowns
    if models and (control := models[0].people.control):
        found["strata"] = compare_within(models, audits, settings, control)
    if request.subgroups and models:
        from fairaudit.analyses.subgroups import find_subgroups

        found["subgroups"] = find_subgroups(models, settings, request)
    if request.proxies:
        from fairaudit.analyses.proxies import find_proxies

        # Stacked models may repeat the same people, who would then be on both sides of the split.
        people = max((model.people for model in models), key=lambda one: len(one.totals.rows), default=request.people)
        if people:
            found["proxies"] = find_proxies(people, request.features_of(people), settings, request.seed)
    return found
