"""For plugin authors: the conformance kit for learners, analyses, metrics and sections."""

from fairaudit.testing.kit import Outcome, check_analysis, check_learner, check_metric, check_section, run_checks

__all__ = ["Outcome", "check_analysis", "check_learner", "check_metric", "check_section", "run_checks"]
