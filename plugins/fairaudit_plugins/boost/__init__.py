"""Boosted trees, trained under the constraint by reweighting."""

import fairaudit


@fairaudit.hookimpl
def fairaudit_learners() -> list[fairaudit.Learner]:
    return [
        fairaudit.Learner(
            "boost", "fairaudit_plugins.boost.classifier:FairBoosting", "Boosted trees: accurate, but not for reading"
        )
    ]
