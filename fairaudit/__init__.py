"""Audit any binary classifier for group fairness, and learn fair models that a person can read.

Names are imported on first use, so that ``import fairaudit`` and ``fairaudit --help`` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairaudit._version import __version__
from fairaudit.errors import FairauditError, InfeasibleError, InputError, PluginError

if TYPE_CHECKING:
    from fairaudit.api.auditing import audit, audit_counts, audit_file, audit_model, audit_scores, count
    from fairaudit.api.gaps import cuae_gap, eodds_gap, eopp_gap, gap, pe_gap, pp_gap, sp_gap
    from fairaudit.api.models import load_model, save_model
    from fairaudit.api.study import compare, confirm
    from fairaudit.core.counts import Counts
    from fairaudit.extensions import Analysis, Learner, Needs, Section, hookimpl
    from fairaudit.learning import make_learner as learner
    from fairaudit.metrics import Metric, Rate
    from fairaudit.results.audit import Audit
    from fairaudit.results.report import Report, load_audit
    from fairaudit.results.study import Study
    from fairaudit.sources.datasets import Dataset, load_dataset

__all__ = [
    "Analysis",
    "Audit",
    "Counts",
    "Dataset",
    "FairauditError",
    "InfeasibleError",
    "InputError",
    "Learner",
    "Metric",
    "Needs",
    "PluginError",
    "Rate",
    "Report",
    "Section",
    "Study",
    "__version__",
    "audit",
    "audit_counts",
    "audit_file",
    "audit_model",
    "audit_scores",
    "compare",
    "confirm",
    "count",
    "cuae_gap",
    "eodds_gap",
    "eopp_gap",
    "gap",
    "hookimpl",
    "learner",
    "load_audit",
    "load_dataset",
    "load_model",
    "pe_gap",
    "pp_gap",
    "save_model",
    "sp_gap",
]

_HOMES = {
    "results.audit": ("Audit",),
    "api.auditing": ("audit", "audit_counts", "audit_file", "audit_model", "audit_scores", "count"),
    "api.gaps": ("cuae_gap", "eodds_gap", "eopp_gap", "gap", "pe_gap", "pp_gap", "sp_gap"),
    "api.models": ("load_model", "save_model"),
    "results.report": ("Report", "load_audit"),
    "api.study": ("compare", "confirm"),
    "results.study": ("Study",),
    "core.counts": ("Counts",),
    "metrics": ("Metric", "Rate"),
    "extensions": ("Analysis", "Learner", "Needs", "Section", "hookimpl"),
    "learning": ("learner",),
    "sources.datasets": ("Dataset", "load_dataset"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"fairaudit.{home}"), "make_learner" if name == "learner" else name)
    raise AttributeError(f"module 'fairaudit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
