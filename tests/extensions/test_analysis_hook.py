"""Another distribution's analysis: its options, its needs, its verdicts, and its faults."""

import html
import json

import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.extensions import check_gate, needs_of, option_classes, registry
from fairaudit.spec import Spec

HEAD = """
from dataclasses import dataclass
from fairaudit.analyses import Check, Result, table
from fairaudit.spec import Options, option, values

@dataclass(frozen=True, kw_only=True)
class Pay(Options):
    pay: str | None = option(None, values.text, "The column of pay.", "COL")

@dataclass(frozen=True)
class Means(Result):
    means: object

def means(inputs):
    people, (model,) = inputs.people, inputs.models
    pay, sex = inputs.numbers(inputs.spec.section(Pay).pay, people), people.attributes[0]
    rows = [{"group": name, "mean": pay[sex.codes == i].mean()} for i, name in enumerate(sex.groups)]
    return Means(("<Pay> differs.",), table(rows, ["group"]), checks=(Check("pay", "fail", model.name, sex.name),))

def needs(spec):
    column = spec.section(Pay).pay
    return fairaudit.Needs(columns=(column,), defaults={"favorable": "negative"}) if column else None

def bars(rows):
    encoding = {"y": {"field": "group"}, "x": {"field": "mean", "type": "quantitative"}}
    return {"data": {"values": rows}, "mark": "bar", "encoding": encoding}
"""
PAY = "run=means, options=Pay, needs=needs, checks=('pay',)"


def plugin(arguments):
    hook = f"def fairaudit_analyses():\n    return [fairaudit.Analysis('pay', 'Pay', {arguments})]\n"
    return f"{HEAD}\n@fairaudit.hookimpl\n{hook}"


def audit(**options):
    """Equal rates, so every check of the audit's own passes."""
    sex, pay = pd.Series(["f", "m"] * 1000, name="sex"), pd.DataFrame({"wage": [10.0, 12.0] * 1000})
    return fairaudit.audit(None, np.arange(2000) // 2 % 2, sensitive_features=sex, features=pay, **options)


def test_it_runs_only_with_its_option_and_its_verdict_counts_only_by_name(install_plugins, run):
    install_plugins(pay=plugin(PAY))
    assert not audit().analyses
    result = audit(pay="wage")
    assert result.analyses["pay"].means["mean"].to_dict() == {"f": 10, "m": 12}
    assert result.passes() and [one[1:] for one in result.unmet("pay")] == [("sex", "pay", "fail")]
    assert "<Pay> differs." in repr(result)
    assert "&lt;Pay&gt; differs." in result.to_html().split("<nav")[0]
    assert any(line.split()[:4] == ["pay", "--pay", "pay", "acme-pay"] for line in run("plugins").out.splitlines())
    with pytest.raises(fairaudit.InputError, match="Did you mean 'wage'"):
        audit(pay="wages")


def test_its_needs_are_known_before_the_data_and_its_defaults_give_way(install_plugins):
    install_plugins(pay=plugin(PAY))

    def spec(**given):
        return Spec.of(given, option_classes())

    assert needs_of(spec()) == fairaudit.Needs()
    assert needs_of(spec(pay="w")) == fairaudit.Needs(rows=True, columns=("w",), defaults={"favorable": "negative"})
    assert not needs_of(spec(pay="w", favorable="positive")).defaults
    assert needs_of(spec(learners=["lr"])).features
    assert not needs_of(spec(learners=["lr"], subgroups=False, proxies=False)).features
    assert check_gate(spec(pay="w"), "pay") and not check_gate(spec(), "sp")
    with pytest.raises(fairaudit.InputError, match="fail_on='pay' needs pay"):
        check_gate(spec(), "pay")


def test_its_chart_is_drawn_and_a_stored_audit_opens_without_the_plugin(install_plugins, tmp_path, monkeypatch):
    template = "{{ chart('bars', data.means, 'Mean pay') }}"
    install_plugins(pay=plugin(f"{PAY}, template={template!r}, charts={{'bars': bars}}"))
    result = audit(pay="wage")
    assert 'aria-label="Mean pay"><svg' in result.to_html()
    result.to_json(tmp_path / "audit.json")
    monkeypatch.setenv("FAIRAUDIT_PLUGINS", "")
    registry.cache_clear()
    stored = fairaudit.load_audit(tmp_path / "audit.json")
    assert ">12.000<" in stored.to_html() and not stored.passes("pay")
    assert "ll144" in audit(standard="ll144").analyses


def test_a_verdict_on_a_metric_can_spoil_its_pass_and_cannot_mend_a_failure(install_plugins):
    said = "'pass' if inputs.spec.tolerance == 0 else 'inconclusive'"
    install_plugins(pay=plugin(f"run=lambda inputs: Result((), checks=(Check('sp', {said}),))"))
    assert [one[2:] for one in audit().unmet()] == [("sp", "inconclusive")]
    assert not audit(tolerance=0).passes("sp")


BROKEN = {
    "run=lambda inputs: 1 / 0": "failed in running: ZeroDivisionError",
    "run='acme_none:run'": "failed in running: ModuleNotFoundError",
    "run=lambda inputs: {}": "must return a fairaudit.analyses.Result",
    "run=lambda inputs: Result('one sentence')": "a tuple of sentences",
    "run=lambda inputs: Means((), object())": "JSON cannot hold",
    "run=lambda inputs: Result((), checks=(Check('sp', 'fail', 'nobody'),))": "A check's model must be one of",
    "run=means, needs=lambda spec: True": "must return fairaudit.Needs",
    "run=means, needs=lambda spec: 1 / 0": "fail at their defaults",
    "run=means, options=dict": "not a subclass",
    "run=means, options=fairaudit.spec.Spec": "a name that is already taken",
    "run=means, checks=('sp',)": "'sp', is not a name or is already taken",
    "run=lambda inputs: Result(()), template='{{ data.nope }}'": "failed in rendering",
}


def test_a_broken_one_is_named_and_the_audit_goes_on(install_plugins):
    sources = {f"b{i}": plugin(one).replace("'pay', 'Pay'", f"'b{i}', 'B'") for i, one in enumerate(BROKEN)}
    install_plugins(**sources, pay=plugin(PAY))
    result = audit(pay="wage")
    page = html.unescape(result.to_html())
    for name, reason in zip(sources, BROKEN.values(), strict=True):
        assert any(f"(acme-{name} 1.2)" in line and reason in line for line in page.split("<li>"))
    assert result.passes() and "pay" in result.analyses
    assert not any(failure.asked for failure in result.failures)


def test_one_that_was_asked_for_and_fails_does_not_pass_the_gate(install_plugins, capsys):
    install_plugins(pay=plugin(PAY.replace("means", "lambda inputs: print('hello') or 1 / 0")))
    result = audit(pay="wage")
    assert [failure.asked for failure in result.failures] == [True]
    assert [one[3] for one in result.unmet("pay")] == ["undefined"]
    assert json.loads(result.to_json())["plugin_failures"][0]["asked"] and not capsys.readouterr().out
