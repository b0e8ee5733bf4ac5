"""The kit's checks of analyses, sections and metrics, each against something that is broken for it."""

import itertools
from dataclasses import dataclass

import pytest

import fairaudit
from fairaudit import Analysis, Metric, Rate, Section
from fairaudit.analyses import Check, Result
from fairaudit.testing import check_analysis, check_metric, check_section, run_checks

TICKS = itertools.count()


@dataclass(frozen=True)
class Figure(Result):
    value: object


def analysis(figure, template="{{ data.value }}", **more):
    return Analysis("tried", "Tried", lambda inputs: Figure((), figure(inputs)), template=template, **more)


def section(figure, template="{{ data.value }}"):
    return Section("tried", "Tried", lambda doc: {"value": figure(doc["models"][0]["attributes"][0])}, template)


def people(inputs):
    return int(inputs.people.totals.people.sum())


def overwrite(inputs):
    inputs.models[0].predicted[:] = 1
    return 1


BROKEN = [
    ("declaration", analysis(people, checks=("sp",))),
    ("no labels", analysis(lambda inputs: int(inputs.people.label @ inputs.people.totals.people))),
    ("periods", analysis(lambda inputs: int(inputs.models[0].predicted @ inputs.people.totals.people))),
    ("one group", analysis(lambda inputs: inputs.people.attributes[0].groups[1])),
    ("text stays text", analysis(lambda inputs: inputs.models[0].name, "{{ data.value | safe }}")),
    ("runs", analysis(people, needs=lambda spec: None)),
    ("counts", analysis(lambda inputs: len(inputs.people.totals.people))),
    ("counts", analysis(lambda inputs: len(inputs.people.totals.people), needs=lambda _: fairaudit.Needs(rows=True))),
    ("fixed seed", analysis(lambda inputs: next(TICKS), needs=lambda _: fairaudit.Needs(rows=True))),
    ("fixed seed", analysis(overwrite)),
    ("unasked", Analysis("tried", "Tried", lambda inputs: Result((), checks=(Check("sp", "fail"),)))),
    ("no labels", section(lambda attribute: attribute["groups"][0]["fp"] + 1)),
    ("one group", section(lambda attribute: attribute["gaps"]["sp"]["value"])),
    ("text stays text", section(lambda attribute: attribute["name"], "{{ data.value | safe }}")),
    ("reads the decisions", Metric("base", "Base", [Rate("share", "Share", ["tp", "fn"], ["tp", "fp", "fn", "tn"])])),
    ("declaration", Metric("other", "Other", [Rate("fpr", "Not that rate", ["tp"], ["tp", "tn"])])),
]


@pytest.mark.parametrize(("name", "subject"), BROKEN, ids=[f"{type(one).__name__} {name}" for name, one in BROKEN])
def test_a_check_rejects_what_is_broken_for_it_and_no_earlier_one_does(name, subject):
    first = next(outcome for outcome in run_checks(subject) if outcome.status == "failed")
    assert first.check == name and first.advice


def test_sound_ones_pass():
    check_analysis(analysis(people))
    check_section(section(lambda attribute: attribute["name"]))
    check_metric(Metric("for", "False omissions", [Rate("omission", "Omission", ["fn"], ["fn", "tn"])]))


@pytest.mark.parametrize("name", ["ll144", "change", "parts", "strata", "adjusted", "drivers"])
def test_our_analyses_keep_the_contract(name):
    check_analysis(name)


def test_the_command_checks_all_that_a_plugin_registers(install_plugins, run):
    source = """
    import pandas
    from fairaudit.analyses import Result

    @fairaudit.hookimpl
    def fairaudit_analyses():
        return [fairaudit.Analysis("said", "Said", lambda inputs: Result(("Hello.",)))]

    @fairaudit.hookimpl
    def fairaudit_sections():
        return [fairaudit.Section("right", "Right", lambda doc: {"x": doc["models"][0]["accuracy"] * 100}, "")]
    """
    install_plugins(both=source, broken="raise RuntimeError('no licence')")
    done = run("plugins", "check", "both")
    failed = [line.split(":")[0] for line in done.out.splitlines() if line.startswith("failed")]
    assert done.code == 1 and failed == ["failed  no labels", "failed  quick import"]
    assert "Did you mean 'said'" in run("plugins", "check", "saidd").err
    assert "no licence" in run("plugins", "check", "broken").err
