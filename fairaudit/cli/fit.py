"""``fairaudit fit``."""

from pathlib import Path
from typing import Any

import click

from fairaudit.cli import DONE, GATE_NOT_MET
from fairaudit.cli.options import column_options, parse_params
from fairaudit.cli.reading import reading_options
from fairaudit.errors import FairauditError, InputError


@click.command()
@click.argument("source", metavar="DATA")
@click.option("--learner", "learners", metavar="NAME", multiple=True, required=True, help="The learner to train.")
@column_options
@click.option("--metric", metavar="KEY", help="sp, pp, pe, eopp, eodds, cuae or none.  [default: eopp]")
@click.option("--epsilon", "epsilons", type=float, metavar="E", multiple=True, help="The largest gap.  [default: 0.05]")
@click.option("--param", "params", metavar="NAME.KEY=VALUE", multiple=True, help="One of the learner's parameters.")
@click.option("--confirm", is_flag=True, help="Save only a model whose gap is within epsilon on rows set aside.")
@click.option("--confidence", type=float, default=0.95, show_default=True, help="The level of that test.")
@click.option("--jobs", type=int, metavar="N", help="With --confirm, fits to run at once.  [default: every core]")
@click.option("--time-limit", type=float, metavar="S", help="Seconds that the fit may take.")
@click.option("--seed", type=int, default=0, show_default=True, help="Seeds the search.")
@click.option("-o", "--output", type=click.Path(path_type=Path), default="model.json", show_default=True)
@reading_options
def fit(source: str, reading: Any, output: Path, **given: Any) -> int:
    """Train one learner on all the rows of DATA, and save the model as JSON.

    Every column is a feature but the label, the sensitive columns and those dropped.
    With --confirm it trains on half of the rows, takes several learners, and exits 1 if no model passes.

    \b
    fairaudit fit loans.csv --label repaid --sensitive sex --learner faircg --metric sp --epsilon 0.02
    """
    from fairaudit.api.files import Data, Roles
    from fairaudit.api.fitting import fit_rows, labelled_rows, proved_text
    from fairaudit.cli.progress import tell, working
    from fairaudit.core.interpret import Coding
    from fairaudit.report.terminal import inert
    from fairaudit.sources.writing import check_outputs, write_whole

    named = _learners(given)
    with working("Training") as progress:
        data = Data(source, reading, Roles(given["label"], given["sensitive"], drop=given["drop"]))
        check_outputs([output], data.table.paths)
        rows = labelled_rows(data, Coding(list(given["positive"]) or None, reading.missing, given["punctuation"]))
        if given["confirm"]:
            model = _confirmed(list(named), rows, given, progress)
        else:
            model = fit_rows(named[given["learners"][0]], rows)
        if model is None:
            return GATE_NOT_MET
        write_whole({output: proved_text(model, rows)}, data.table.paths)

    for line in str(model).splitlines():
        click.echo(inert(line).plain)
    if not given["confirm"]:
        click.echo(f"Accuracy on the training rows: {model.score(rows.X, rows.y):.1%}.")
    for note in data.notes:
        tell(f"Note: {note}")
    if rows.facts["unlabelled"]:
        tell(f"Note: rows with no label ({rows.facts['unlabelled']:,}) were left out.")
    tell(f"Wrote {output}")
    return DONE


def _learners(given: dict[str, Any]) -> dict[str, Any]:
    """The unfitted learners by name. Whatever would stop one from being saved is raised before any training."""
    from fairaudit.cli.progress import tell
    from fairaudit.extensions import registry
    from fairaudit.learning import make_learner, model_file

    names = given["learners"]
    if not given["confirm"]:
        name = _one("--learner", names)
        if name == "all":
            raise InputError("fit trains one learner. To compare them all, use --confirm or fairaudit report.")
        models = {name: make_learner(name, **_parameters(name, given))}
    else:
        models = {name: make_learner(name) for name in names if name != "all"}
        for name in registry().learners if "all" in names else ():
            try:
                model_file.require_savable(model := make_learner(name))
            except FairauditError as error:
                tell(f"Left out: {error}", "yellow")
            else:
                models[name] = model
    for model in models.values():
        model.check_params()
        model_file.require_savable(model)
    return models


def _confirmed(names: list[str], rows: Any, given: dict[str, Any], progress: Any) -> Any:
    """The most accurate model that passes the test on rows set aside, or None once the user is told why."""
    from fairaudit.api.options import resolve
    from fairaudit.api.study import Plan, run_confirmation
    from fairaudit.cli.progress import tell

    features, people = rows.whole
    if people is None:
        raise InputError("--confirm tests a gap between groups. Name their column with --sensitive.")
    epsilon = _one("--epsilon", given["epsilons"] or [0.05])
    plan = Plan(
        learners=names,
        metric=None if given["metric"] == "none" else given["metric"] or "eopp",
        epsilons=[epsilon],
        params=parse_params(given["params"]),
        confirm=epsilon,
        **{name: given[name] for name in ("seed", "jobs", "time_limit")},
    )
    found = run_confirmation(features, people, resolve({"confidence": given["confidence"]}).settings, plan, progress)
    if found.failures and "all" not in given["learners"]:
        raise FairauditError(str(found.failures[0]))
    sentence, *failures = repr(found).splitlines()
    for failure in failures:
        tell(failure, "yellow")
    if found.model is None:
        tell(f"{sentence} No file was written.")
    else:
        found.model.notes_.append(sentence)
    return found.model


def _parameters(name: str, given: dict[str, Any]) -> dict[str, Any]:
    own = parse_params(given["params"])
    for other in own.keys() - {name, name.rpartition(":")[2]}:
        raise InputError(f"--param names {other!r}, but the learner is {name!r}.")
    params = {"random_state": given["seed"]}
    if given["metric"] is not None:
        params["metric"] = None if given["metric"] == "none" else given["metric"]
    if given["epsilons"]:
        params["epsilon"] = _one("--epsilon", given["epsilons"])
    if given["time_limit"] is not None:
        params["time_limit"] = given["time_limit"]
    return params | {key: _one(f"value of {key}", values) for named in own.values() for key, values in named.items()}


def _one(what: str, values: Any) -> Any:
    if len(values) > 1:
        raise InputError(f"fit trains one model, so it takes one {what}. To compare several, use fairaudit report.")
    return values[0]
