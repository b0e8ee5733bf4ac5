"""Run each analysis that applies, so that a plugin's fault costs the audit nothing but that analysis."""

import pkgutil
import sys
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from dataclasses import replace
from typing import Any

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Check, Result
from fairaudit.errors import InputError
from fairaudit.extensions import PLUGIN_FAULTS, Analysis, Failure, registry
from fairaudit.extensions.planning import needs_for, was_asked


def analyze(inputs: Inputs) -> tuple[dict[str, Result], list[Failure]]:
    """The results by name, in the report's order, and a failure for each plugin's analysis that raised."""
    plugins, results, failures = registry(), {}, []
    for name, analysis in plugins.analyses.items():
        ours = plugins.built_in(name)
        try:
            # Standard output may be carrying a JSON document.
            with nullcontext() if ours else redirect_stdout(sys.stderr):
                result = run_analysis(analysis, inputs)
                if result is not None and not ours:
                    result.to_dict()
        except PLUGIN_FAULTS as error:
            asked = was_asked(analysis, inputs.spec)
            if ours or (asked and isinstance(error, InputError)):
                raise
            failures.append(replace(plugins.blame("analysis", name, "in running", error), asked=asked))
            result = (
                _completed(analysis, Result(("This analysis failed, so it gives no verdict.",)))
                if analysis.checks
                else None
            )
        if result is not None:
            results[name] = result
    return results, failures


def run_analysis(analysis: Analysis, inputs: Inputs) -> Result | None:
    """One analysis's result, checked and titled, or None if it does not apply."""
    if needs_for(analysis, inputs.spec) is None:
        return None
    result = load_run(analysis)(inputs)
    if result is None:
        return None
    if not isinstance(result, Result):
        raise TypeError(f"run must return a fairaudit.analyses.Result or None, not a {type(result).__name__}.")
    for check in result.checks:
        _verify(check, analysis, inputs)
    return _completed(analysis, result)


def load_run(analysis: Analysis) -> Callable[[Inputs], Any]:
    run: Callable[[Inputs], Any] = analysis.run if callable(analysis.run) else pkgutil.resolve_name(analysis.run)
    return run


def _verify(check: Check, analysis: Analysis, inputs: Inputs) -> None:
    """A verdict under a name that the gate does not look for would be a silent pass."""
    allowed = {
        "key": {*analysis.checks, "impact", *(metric.key for metric in inputs.spec.metrics)},
        "model": {"", *(model.name for model in inputs.models)},
        "attribute": {"", *(attribute.name for attribute in inputs.people.attributes)},
    }
    for part, names in allowed.items():
        if getattr(check, part) not in names:
            raise ValueError(f"A check's {part} must be one of {sorted(names)}, not {getattr(check, part)!r}.")


def _completed(analysis: Analysis, result: Result) -> Result:
    """The result with its title. A check that was declared and not judged is undefined, and so does not pass."""
    judged = {check.key for check in result.checks}
    rest = [Check(key, "undefined") for key in analysis.checks if key not in judged]
    return replace(result, title=result.title or analysis.title, checks=(*result.checks, *rest))
