import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairaudit
from fairaudit.learning import model_file
from support.learners import SHIPPED, applicants

FIXTURES = Path(__file__).parents[1] / "fixtures" / "models"
KEPT = sorted(path.stem for path in FIXTURES.glob("*.json"))
X, Y, GROUPS = applicants()
NEW = applicants(60, seed=1)[0].assign(role="single", tenure=3.0)
#: Damage to a library's own text is for that library to notice.
OURS = [name for name in KEPT if not name.startswith(("lightgbm", "xgboost"))]
pytestmark = pytest.mark.filterwarnings("ignore::fairaudit.learning.InputWarning")

JUNK = [None, True, -1, 0, 2, 10**9, 10**400, 0.5, -1e308, float("nan"), "", "x", "this:d", [], [[]], {}, {"a": 1}]


def stored(name):
    return json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))


def sealed(document):
    """Damage that the checksum cannot see."""
    return json.dumps({**document, "checksum": model_file.checksum(document)})


def test_every_shipped_learner_predicts_the_same_in_a_new_process(tmp_path):
    expected = []
    for name in SHIPPED:
        model = fairaudit.learner(name, metric="sp", epsilon=0.2, positive="approve", holds_on="training")
        model.fit(X, Y.map({0: "refer", 1: "approve"}), sensitive_features=GROUPS)
        assert not model.constant_
        fairaudit.save_model(model, tmp_path / name)
        expected.append(
            [model.predict(NEW).tolist(), model.predict_proba(NEW).tolist(), list(model.reasons(NEW)), str(model)]
        )
    NEW.to_pickle(tmp_path / "rows")
    script = """
import json, sys, fairaudit, pandas
X, models = pandas.read_pickle("rows"), map(fairaudit.load_model, sys.argv[1:])
print(json.dumps([[m.predict(X).tolist(), m.predict_proba(X).tolist(), list(m.reasons(X)), str(m)] for m in models]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script, *SHIPPED], cwd=tmp_path)) == expected


@pytest.mark.parametrize("name", KEPT)
def test_stored_files_give_the_decisions_that_they_gave_when_written(name, run):
    """These files are never regenerated: every later release must open them."""
    learner, _, version = name.partition("-")
    rows = FIXTURES / ("rows.csv" if version == "format1" else f"rows-{version}.csv")
    assert run("predict", FIXTURES / f"{name}.json", rows, "-o", "out.csv").code == 0
    decisions = pd.read_csv("out.csv")
    assert decisions["prediction"].equals(decisions[f"by_{learner}"]) and decisions["prediction"].nunique() == 2


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (2.0, 1.0), ("é\n", "a\u2028b")])
def test_labels_and_parameters_come_back_as_they_were(labels, tmp_path):
    metric = fairaudit.Metric("te", "Treatment equality", [fairaudit.Rate("r", "R", ["fn"], ["fn", "fp"])])
    model = fairaudit.learner("lr", metric=metric, C=0.3, positive=labels[1], constraints={metric: 0.1, "impact": 0.5})
    model.set_params(class_weight={labels[0]: 2}, monotone={"income": 1})
    model.fit(X, np.array(labels)[Y], sensitive_features=GROUPS)
    fairaudit.save_model(model, tmp_path / "model.json")
    loaded = fairaudit.load_model(tmp_path / "model.json")
    assert repr(loaded.predict(NEW).tolist()) == repr(model.predict(NEW).tolist())
    assert (loaded.get_params(), loaded.gap_) == (model.get_params(), model.gap_)


def test_reformatting_is_not_damage_but_a_changed_number_is():
    document = stored("lr-format1")
    assert (
        model_file.loads(json.dumps(document, sort_keys=True, indent=4), "it").threshold_
        == document["state"]["threshold"]
    )
    document["state"]["threshold"] += 0.01
    with pytest.raises(fairaudit.InputError, match="does not match its checksum"):
        model_file.loads(json.dumps(document), "it")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON"),
        (b"\x80\x04\x95", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"format": 1, "models": []}', "not a model file"),
        (b'{"kind": "fairaudit model", "format": 3}', "format 3, which is newer"),
    ],
    ids=["empty", "binary", "deep", "an audit", "newer"],
)
def test_what_is_not_a_readable_model_is_named(content, message, tmp_path):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(fairaudit.InputError, match=message):
        fairaudit.load_model(tmp_path / "model.json")


@pytest.mark.parametrize("name", ["planted", "planted:Model", "planted.Model"])
def test_a_file_cannot_cause_an_import(name, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Model: pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(fairaudit.InputError, match=name):
        model_file.loads(sealed({**stored("cart-format1"), "learner": name}), "it")
    wrapped = stored("wrapped-format1")
    wrapped["learner"] = wrapped["parameters"]["name"] = wrapped["state"]["source"] = name
    model_file.loads(sealed(wrapped), "it").predict(NEW)
    assert "planted" not in sys.modules


@settings(max_examples=60)
@given(st.sampled_from(KEPT), st.floats(0, 1), st.integers(1, 30), st.binary(max_size=3))
def test_damaged_bytes_are_refused_or_change_nothing(name, where, length, patch):
    content = (FIXTURES / f"{name}.json").read_bytes()
    start = int(where * len(content))
    try:
        model = model_file.loads(content[:start] + patch + content[start + length :], "it")
    except fairaudit.InputError:
        return
    assert np.array_equal(model.predict(NEW), model_file.loads(content, "it").predict(NEW))


@settings(max_examples=150)
@given(st.sampled_from(OURS), st.booleans(), st.sampled_from([*JUNK, ...]), st.data())
def test_damage_behind_a_good_checksum_gives_only_our_errors(name, in_state, junk, data):
    document = stored(name)
    parent = document["state"] if in_state else document
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (parent[key] and isinstance(parent[key], dict | list) and data.draw(st.integers(0, 4))):
            break
        parent = parent[key]
    if junk is ...:
        del parent[key]
    else:
        parent[key] = junk
    try:
        model = model_file.loads(sealed(document), "it")
        with np.errstate(all="ignore"):
            predicted, reasons = model.predict(NEW), model.reasons(NEW)
    except fairaudit.InputError:
        return
    assert set(predicted) <= set(model.classes_) and len(reasons) == len(NEW) and str(model)


@pytest.mark.parametrize("learner", [*SHIPPED, "sklearn.linear_model:LogisticRegression", "lightgbm:LGBMClassifier"])
def test_a_file_holds_no_one_persons_value(learner):
    rows = X.assign(
        name=[f"Person{index % 150}" for index in X.index],
        job=np.where(X.index == 3, "astronaut", np.where(X.index % 2, "clerk", "nurse")),
        income=X["income"].fillna(50) * 1000 + X.index + 0.25,
    )[:399]
    own = {"n_jobs": 1, "n_estimators": 10} if "lightgbm" in learner else {}
    model = fairaudit.learner(learner, metric=None, **own).fit(rows, (Y | (Y.index == 3))[:399])
    text = model_file.dumps(model)
    assert "income" in text and "clerk" in text and "Person" not in text and "astronaut" not in text
    assert [value for value in rows["income"] if str(value) in text] == []


def test_only_a_fitted_learner_is_saved(tmp_path):
    for model, message in ((fairaudit.learner("lr"), "not fitted"), (object(), "Only fairaudit's learners")):
        with pytest.raises(fairaudit.InputError, match=message):
            fairaudit.save_model(model, tmp_path / "model.json")
    assert list(tmp_path.iterdir()) == []
