"""Each kind of broken plugin, as a distribution that is really installed beside a sound one."""

import html
import json
from pathlib import Path

import pytest

import fairaudit
from fairaudit.extensions import registry
from support.learners import applicants

SOUND = """
@fairaudit.hookimpl
def fairaudit_metrics():
    return [fairaudit.Metric("te", "Treatment equality", [fairaudit.Rate("missed", "Missed", ["fn"], ["fn", "fp"])])]

@fairaudit.hookimpl
def fairaudit_sections():
    build = lambda document: {"first": document["models"][0]["attributes"][0]["groups"][0]["name"]}
    return [fairaudit.Section("first", "The first group", build, "<p>First is {{ data.first }}</p>")]
"""


def hook(kind, body):
    return f"@fairaudit.hookimpl\ndef fairaudit_{kind}():\n    {body}\n"


def section(build, template):
    return hook("sections", f"return [fairaudit.Section('bad', 'Bad', {build}, {template!r})]")


def metric(key, rate):
    return hook(
        "metrics", f"return [fairaudit.Metric({key!r}, 'M', [fairaudit.Rate({rate!r}, 'R', ['tp'], ['tp', 'tn'])])]"
    )


LEARNER = hook("learners", "return [fairaudit.Learner('bad', 'support.learners:Sound')]")

UNLOADABLE = {
    "raises on import": ("raise RuntimeError('no licence')", "could not be imported: RuntimeError: no licence"),
    "exits on import": ("raise SystemExit(0)", "could not be imported: SystemExit"),
    "misspells a hook": (hook("lerners", "return []"), "Did you mean fairaudit_learners?"),
    "forgets the decorator": ("def fairaudit_learners(): return []", "without the @fairaudit.hookimpl"),
    "adds an argument": ("@fairaudit.hookimpl\ndef fairaudit_learners(app): return []", "does not fit the contract"),
    "has no hook": ("", "registers nothing"),
    "needs a newer contract": ("FAIRAUDIT_CONTRACT = 99\n" + LEARNER, "needs plugin contract 99"),
}
BAD_LEARNERS = {
    "returns nothing": (hook("learners", "return []"), "registers nothing"),
    "raises in its hook": (hook("learners", "return 1 / 0"), "failed in fairaudit_learners: ZeroDivisionError"),
    "returns another type": (hook("learners", "return ['bad']"), "must return fairaudit.Learner objects"),
    "names a missing class": (hook("learners", "return [fairaudit.Learner('bad', 'acme_no:X')]"), "acme_no"),
    "names no classifier": (hook("learners", "return [fairaudit.Learner('bad', dict)]"), "neither a FairClassifier"),
}
BAD_IN_AUDITS = {
    "takes a metric's name": (metric("sp", "r"), "'sp', a name already taken by fairaudit itself"),
    "takes a rate's name": (metric("m", "fpr"), "'fpr', is not a name or is already taken"),
    "has an unusable name": (metric("a b", "r"), "names a metric 'a b'"),
    "fails in building": (section("lambda document: document['nope']", ""), "failed in building: KeyError"),
    "builds what is not JSON": (section("lambda document: {'x': object()}", ""), "failed in building: TypeError"),
    "fails in rendering": (section("lambda document: {'x': 1}", "{{ data.y }}"), "failed in rendering: UndefinedError"),
    "has a bad template": (section("lambda document: {'x': 1}", "{% if %}"), "failed in rendering: TemplateSyntax"),
}
FAILS_IN_FIT = """
from support.learners import ClaimsToBeFair, Sound

class Crashes(Sound):
    def learn(self, problem):
        raise RuntimeError("out of widgets")

class Lies(ClaimsToBeFair):
    pass

@fairaudit.hookimpl
def fairaudit_learners():
    return [fairaudit.Learner("crashes", Crashes), fairaudit.Learner("lies", Lies)]
"""
AUDIT = ("report", "people.csv", "--label", "repaid", "--sensitive", "group", "--json", "audit.json")
TRAIN = (*AUDIT, "--metric", "sp", "--epsilon", "0.02", "--folds", "2", "--jobs", "1")


def cases(table):
    return pytest.mark.parametrize(("source", "reason"), table.values(), ids=table)


@pytest.fixture(autouse=True)
def people(tmp_path):
    X, y, groups = applicants(200)
    X.assign(repaid=y, group=groups.replace("a", "<b>a"), hired=X.income > 52).to_csv(
        tmp_path / "people.csv", index=False
    )


def page():
    return Path("fairaudit-report.html").read_text("utf-8")


def document():
    return json.loads(Path("audit.json").read_text("utf-8"))


@cases(UNLOADABLE | BAD_IN_AUDITS)
def test_an_audit_goes_on_and_its_report_names_the_plugin(install_plugins, run, source, reason):
    install_plugins(bad=source, sound=SOUND)
    assert run(*AUDIT, "--prediction", "hired").code == 0
    text = html.unescape(page())
    assert "acme-bad 1.2" in text and reason in text
    assert "Treatment equality" in text and "First is" in text
    assert document()["metrics"]["sp"]["name"] == "Statistical parity"


@cases(UNLOADABLE | BAD_LEARNERS)
def test_it_is_listed_and_asking_for_it_fails(install_plugins, run, source, reason):
    install_plugins(bad=source)
    listed = run("plugins")
    assert listed.code == 0 and "cart" in listed.out
    assert any("acme-bad 1.2" in line and reason in line for line in listed.out.splitlines())
    asked = run(*TRAIN, "--learner", "bad")
    assert asked.code != 0 and "acme-bad 1.2" in asked.err + asked.out and reason in asked.err + asked.out


def test_a_shipped_learner_keeps_its_name(install_plugins, run):
    install_plugins(
        aaa=hook("learners", "return [fairaudit.Learner(n, 'support.learners:Sound') for n in ('cart', 'ok')]")
    )
    assert type(fairaudit.learner("cart")).__name__ == "FairCART"
    assert type(fairaudit.learner("ok")).__name__ == "Sound"
    assert (
        "(acme-aaa 1.2) registers the learner 'cart', a name already taken by fairaudit-toolkit" in run("plugins").out
    )


@pytest.mark.parametrize(("name", "reason"), [("crashes", "out of widgets"), ("lies", "above epsilon 0.02")])
def test_a_learner_that_fails_in_fit_is_named_and_the_study_goes_on(install_plugins, run, name, reason):
    install_plugins(bad=FAILS_IN_FIT)
    assert run(*TRAIN, "--learner", name, "--learner", "lr").code != 0
    assert "acme-bad 1.2" in page() and reason in page()
    assert {model["learner"] for model in document()["models"]} & {"lr", name} == {"lr"}


def test_a_failing_learner_that_nobody_named_does_not_fail_the_run(install_plugins, run, monkeypatch):
    monkeypatch.setenv("FAIRAUDIT_PLUGINS", "lr,bad")
    install_plugins(bad=FAILS_IN_FIT)
    assert run(*TRAIN, "--learner", "all").code == 0
    assert "out of widgets" in page()


def test_a_section_is_escaped_and_a_metric_gates(install_plugins, run):
    install_plugins(sound=SOUND)
    assert run(*AUDIT, "--prediction", "hired", "--fail-on", "te", "--tolerance", "0.001").code == 1
    assert "First is &lt;b&gt;a" in page()
    attribute = document()["models"][0]["attributes"][0]
    first, second = (group["fn"] / (group["fn"] + group["fp"]) for group in attribute["groups"])
    gap = attribute["gaps"]["te"]
    assert gap["low"] <= gap["value"] == pytest.approx(abs(first - second)) and gap["value"] < gap["high"]


def test_a_plugin_that_prints_leaves_standard_output_to_the_json(install_plugins, run):
    install_plugins(loud="print('hello')\n" + SOUND)
    assert json.loads(run(*AUDIT[:-1], "-", "--prediction", "hired").out)["format"] == 2


@pytest.mark.parametrize(("listed", "learners"), [("", set()), ("lr", {"lr"}), ("cart, ACME_ok", {"cart", "bad"})])
def test_the_allow_list_keeps_other_plugins_from_being_imported(install_plugins, monkeypatch, listed, learners):
    monkeypatch.setenv("FAIRAUDIT_PLUGINS", listed)
    install_plugins(ok=LEARNER, broken="raise RuntimeError")
    assert set(registry().learners) == learners
    assert registry().failures == []
    with pytest.raises(fairaudit.InputError, match="FAIRAUDIT_PLUGINS does not list it"):
        fairaudit.learner("faircg")


def test_an_audit_never_calls_the_hook_for_learners(install_plugins, run):
    install_plugins(bad=hook("learners", "raise RuntimeError"))
    assert run(*AUDIT, "--prediction", "hired").code == 0
    assert document()["plugin_failures"] == []
