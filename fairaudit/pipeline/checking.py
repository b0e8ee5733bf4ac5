"""Refuse, before any row is read, a request that could not be carried out."""

from fairaudit.errors import InputError, either, opt
from fairaudit.extensions import check_gate, registry
from fairaudit.sources.source import Source
from fairaudit.spec import Spec
from fairaudit.spec.training import Training
from fairaudit.wording import quoted

# The analyses have seeds and may use cores too.
_NOT_ONLY_FOR_TRAINING = {"learners", "seed", "jobs"}


def check_audit(source: Source, spec: Spec) -> None:
    choices = columns_hint(source)
    if not spec.sensitive:
        raise InputError(f"Name the column of groups with {opt('sensitive')}.{choices}")
    if spec.learners:
        check_training(source, spec)
    elif not (spec.prediction or spec.score or spec.model):
        how = either("--prediction, --score or --model, or train with --learner", "prediction, score or model")
        raise InputError(f"Name the decisions with {how}.{choices}")
    for name in sorted(spec.given & Training.declared().keys() - _NOT_ONLY_FOR_TRAINING) if not spec.learners else ():
        hint = f" To gate on a metric use {opt('fail_on')}, and {opt('tolerance')} for its limit."
        raise InputError(
            f"{opt(name)} is for training, so it needs {opt('learners')}.{hint * (name in ('metric', 'epsilons'))}"
        )
    for_scores = ("threshold", "median", "lowest", *(() if spec.learners else ("top",)))
    if not spec.score and (cut := [name for name in for_scores if getattr(spec, name)]):
        raise InputError(f"{opt(cut[0])} applies to scores. Name their column with {opt('score')}.")
    if spec.each_class and not spec.prediction:
        raise InputError(f"{opt('each_class')} applies to decisions. Name their column with {opt('prediction')}.")
    if spec.per and not spec.by:
        raise InputError(f"{opt('per')} divides a column of dates. Name it with {opt('by')}.")
    for gate in spec.fail_on:
        if gate == "impact":
            if not spec.favorable:
                raise InputError(
                    f"{opt('fail_on', gate)} needs the favourable outcome: {opt('favorable', 'positive')} or negative."
                )
        elif not check_gate(spec, gate) and registry().metric(gate).needs_labels and not spec.label:
            raise InputError(f"{opt('fail_on', gate)} needs the true outcomes. Name their column with {opt('label')}.")


def check_training(source: Source, spec: Spec) -> None:
    if not spec.label:
        raise InputError(
            f"A learner needs the true outcomes. Give them with {either('--label', 'y')}.{columns_hint(source)}"
        )
    if spec.by:
        raise InputError(f"{opt('by')} may stack copies of the rows, which would leak between folds. Train without it.")
    if spec.each_class:
        raise InputError(f"A learner predicts two classes. Name the positive ones with {opt('positive')}.")
    if spec.weight:
        raise InputError(
            "Learners cannot train on sampling weights, and would meet the constraint for the wrong population. "
            f"Leave out {opt('weight')}, or audit with it and train nothing."
        )


def columns_hint(source: Source) -> str:
    return f" The columns are {quoted(source.columns, 20)}." if source.name else ""
