"""``fairaudit report``."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from fairaudit.cli import DONE, FAILED, GATE_NOT_MET
from fairaudit.cli.options import column_options, parse_params, stacked
from fairaudit.cli.reading import reading_options, scheduler_option
from fairaudit.errors import InputError

_FILE = click.Path(path_type=Path)

decision_options = stacked(
    click.option("--prediction", metavar="COL", multiple=True, help="A model's decisions; repeatable."),
    click.option("--score", metavar="COL", multiple=True, help="A model's scores; repeatable."),
    click.option("--threshold", type=float, metavar="T", help="A score is positive at T or above."),
    click.option("--top", metavar="K", help="Select by rank: a number of people, or a share such as 0.1 or 10%."),
    click.option("--model", type=_FILE, metavar="FILE", multiple=True, help="A saved model, applied to DATA."),
    click.option("--by", metavar="COL", help="Tells apart several models that are stacked in one file."),
    click.option("--weight", metavar="COL", help="Sampling weights."),
    click.option("--count", metavar="COL", help="How many people each row stands for."),
)
verdict_options = stacked(
    click.option("--favorable", type=click.Choice(["positive", "negative"]), help="Which decision benefits a person."),
    click.option("--tolerance", type=float, default=0.1, show_default=True, help="The largest gap that passes."),
    click.option("--confidence", type=float, default=0.95, show_default=True, help="The level of every interval."),
    click.option("--min-group-size", type=int, metavar="N", help="Set aside, and name, groups of fewer people."),
    click.option("--intersection/--no-intersection", default=True, help="Audit the attributes' intersection too."),
    click.option("--fail-on", metavar="KEY", multiple=True, help="Exit 1 unless this metric, or 'impact', passes."),
)
analysis_options = stacked(
    click.option(
        "--control", metavar="COL", multiple=True, help="Compare like with like, within this column's strata."
    ),
    click.option("--subgroups", is_flag=True, help="Search the other columns for subgroups that fare differently."),
    click.option("--proxies", is_flag=True, help="Rank the other columns by how well they give away the group."),
    click.option("--standard", type=click.Choice(["ll144"]), help="Add the tables of New York City's Local Law 144."),
    click.option("--auditor", metavar="NAME", help="For ll144: who made the audit."),
    click.option("--audit-date", metavar="DATE", help="For ll144: when."),
    click.option("--distribution-date", metavar="DATE", help="For ll144: when the tool was first used."),
    click.option("--data-source", metavar="TEXT", help="For ll144: where the data came from."),
    click.option("--exclude-small", is_flag=True, help="For ll144: give no ratio for categories under 2% of the data."),
    click.option("--exclusion-reason", metavar="TEXT", help="For ll144: why they were left out."),
)
study_options = stacked(
    click.option("--learner", "learners", metavar="NAME", multiple=True, help="Train this, or 'all'; repeatable."),
    click.option("--metric", metavar="KEY", help="The learners' constraint: sp, pp, pe, eopp, eodds, cuae or none."),
    click.option("--epsilon", "epsilons", type=float, metavar="E", multiple=True, help="Its limit; repeatable."),
    click.option("--param", "params", metavar="NAME.KEY=VALUE", multiple=True, help="A parameter; A,B,C sweeps it."),
    click.option("--confirm", is_flag=True, help="Test on rows set aside that the gap is within epsilon."),
    click.option("--folds", type=int, metavar="N", help="Folds of cross-validation.  [default: 5]"),
    click.option("--jobs", type=int, metavar="N", help="Fits to run at once.  [default: every core]"),
    click.option("--time-limit", type=float, metavar="S", help="Seconds that one fit may take."),
    click.option("--seed", type=int, default=0, show_default=True, help="Seeds the folds and the searches."),
)


@click.command()
@click.argument("source", metavar="DATA")
@column_options
@decision_options
@verdict_options
@click.option("-o", "--output", type=_FILE, default="fairaudit-report.html", show_default=True, help="The report.")
@click.option("--json", "json_file", type=_FILE, help="Also write JSON; - is standard output.")
@analysis_options
@study_options
@reading_options
@scheduler_option
def report(source: str, reading: Any, output: Path, json_file: Path | None, **given: Any) -> int:
    """Audit decisions, or train fair models, and write an HTML report.

    DATA is a file, a glob, a folder, - for standard input, or a data set's name.

    \b
    fairaudit report hiring.xlsx --prediction hired --sensitive sex --favorable positive
    fairaudit report loans.csv --label repaid --score p --threshold 0.5 --sensitive race
    fairaudit report adult --learner faircg --metric sp --epsilon 0.01

    Exit status: 0 done, 1 a gate was not met, 2 bad input, 3 any other failure.
    """
    from rich.console import Console

    from fairaudit.api.files import Data, Roles, is_dataset
    from fairaudit.api.options import Options, resolve
    from fairaudit.api.reporting import audit_data, check_gates, write_results
    from fairaudit.cli.progress import tell, working
    from fairaudit.extensions import Failure
    from fairaudit.report.terminal import summary
    from fairaudit.sources.writing import check_outputs

    plan = _plan(given, is_dataset(source))
    to_stdout = json_file == Path("-")
    json_file = None if to_stdout else json_file
    with working("Training and auditing" if plan else "Auditing") as progress:
        data = Data(source, reading, Roles(**{field.name: given[field.name] for field in fields(Roles)}))
        _check_roles(given, {key.role for key in data.keys}, bool(plan), data.table.columns)
        inputs = [*data.table.paths, *given["model"]]
        check_outputs(filter(None, (output, json_file)), inputs)
        options = (
            {name: given.get(name) for name in Options.__annotations__}
            | {n: given[n] or None for n in ("subgroups", "proxies")}
            | {"missing": reading.missing}
        )
        if data.dataset and data.usual_label and not (given["positive"] or given["standard"]):
            options["favorable"] = given["favorable"] or data.dataset.favorable
        resolved = resolve(options, given["threshold"], _top(given["top"]))
        check_gates(given["fail_on"], data, resolved)
        audit = audit_data(data, resolved, given["model"], plan, _typed_options(), progress)
        write_results(audit, output, json_file, inputs)

    if to_stdout:
        sys.stdout.write(audit.to_json())
    Console(stderr=to_stdout).print(summary(audit.document))
    for failure in audit.document["plugin_failures"]:
        tell(str(Failure(**failure)), "yellow")
    tell(f"Wrote {output}" + (f" and {json_file}" if json_file else ""))
    unmet = audit.unmet(*given["fail_on"]) if given["fail_on"] else []
    for model, attribute, check, verdict in unmet:
        tell(f"Gate not met: {check} by {attribute} for {model} is {verdict}.", "red")
    if any(failure.asked for failure in audit.failures):
        return FAILED
    return GATE_NOT_MET if unmet else DONE


def _plan(given: dict[str, Any], named: bool) -> dict[str, Any] | None:
    """The study's settings, or None if nothing is to be trained. A data set's name alone trains every learner."""
    names = ("learners", "metric", "epsilons", "params", "confirm", "folds", "jobs", "time_limit")
    plan = {name: given[name] for name in names if given[name] not in (None, ()) and given[name] is not False}
    if named and not (given["prediction"] or given["score"] or given["model"]):
        plan.setdefault("learners", ("all",))
    if "learners" not in plan:
        for name in plan.keys() - {"jobs"}:
            option = name.removesuffix("s").replace("_", "-") if name != "folds" else name
            hint = " To gate on a metric use --fail-on, and --tolerance for its limit." * (name in names[1:3])
            raise InputError(f"--{option} is for training, so it needs --learner.{hint}")
        return None
    if plan.get("metric") == "none":
        plan["metric"] = None
    return plan | {"params": parse_params(given["params"]), "seed": given["seed"]}


def _check_roles(given: dict[str, Any], roles: set[Any], training: bool, columns: list[str]) -> None:
    from fairaudit.wording import quoted

    choices = f"The columns are {quoted(columns, 20)}."
    if "sensitive" not in roles:
        raise InputError(f"Name the column of groups with --sensitive. {choices}")
    if not (training or given["model"] or roles & {"prediction", "score"}):
        raise InputError(
            f"Name the decisions with --prediction, --score or --model, or train with --learner. {choices}"
        )
    if training and "label" not in roles:
        raise InputError(f"--learner needs the true outcomes. Name their column with --label. {choices}")
    if training and "by" in roles:
        raise InputError("--by stacks several copies of the rows, which would leak between folds. Leave out --learner.")
    if "score" not in roles and (given["threshold"] is not None or given["top"]):
        raise InputError("--threshold and --top apply to scores. Name their column with --score.")


def _top(text: str | None) -> float | None:
    try:
        number = None if text is None else float(text.removesuffix("%"))
    except ValueError:
        raise InputError(f"--top must be a number of people, or a share such as 0.1 or 10%, not {text!r}.") from None
    if text and number is not None and text.endswith("%"):
        if not 0 < number < 100:
            raise InputError(f"--top as a percentage must be above 0% and below 100%, not {text}.")
        return number / 100
    return number


def _typed_options() -> dict[str, Any]:
    """The options that were typed and that bear on the result, for the provenance. Folders stay private."""
    context = click.get_current_context()
    typed = {}
    for param in context.command.params:
        name = str(param.name)
        bears = name not in ("source", "output", "json_file", "jobs", "scheduler")
        if bears and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            value = context.params[name]
            typed[param.opts[-1].lstrip("-")] = [path.name for path in value] if name == "model" else value
    return typed
