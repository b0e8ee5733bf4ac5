"""A study against cross-validation done by hand."""

import numpy as np
import pandas as pd
import pytest

import fairaudit
from support.learners import SHIPPED, LearnsNothing, Sound, applicants, gap_by_hand

X, Y, GROUPS = applicants(900)
QUICK = {"folds": 3, "jobs": 1, "subgroups": False, "proxies": False}


def compare(X=X, y=Y, groups=GROUPS, **options):
    return fairaudit.compare(X, y, sensitive_features=groups, **{"metric": "sp", **QUICK, **options})


@pytest.fixture(scope="module")
def study():
    own = (X["income"].fillna(50) > 54).astype(int).rename("cut-off")
    sweep = {"epsilons": [0.02, 0.1, None], "params": {"cart": {"max_depth": [2, 4]}}}
    return compare(learners=["cart", "lr"], y_pred=own, favorable="positive", **sweep)


class Spy(Sound):
    """Notes the rows that each step was shown."""

    seen = []  # noqa: RUF012

    def prepare(self, problem):
        self.seen.append(("prepare", None, problem.X["mark"].astype(int).tolist()))
        return super().prepare(problem)

    def learn(self, problem):
        self.seen.append(("learn", self.epsilon, problem.X["mark"].astype(int).tolist()))
        super().learn(problem)


class Crashes(Sound):
    def learn(self, problem):
        raise RuntimeError("out of widgets")


def test_every_figure_follows_from_the_out_of_fold_predictions(study):
    assert len(study.candidates) == (2 + 1) * 3
    for name, predicted in study.predictions.items():
        assert study.candidates.loc[name, "accuracy"] == pytest.approx((predicted == Y).mean())
        for metric in ("sp", "pe", "eopp", "eodds"):
            assert study.cross_metric.loc[name, metric] == pytest.approx(gap_by_hand(metric, Y, predicted, GROUPS))
        missed = 1 - predicted[(Y == 1) & (GROUPS == "b")].mean()
        assert study.group_rates.loc[(name, "fnr", "b"), "held_out"] == pytest.approx(missed)
    assert not (study.candidates["training_gap"] > study.candidates["epsilon"]).any()


def test_each_row_is_predicted_by_a_model_that_never_saw_it():
    Spy.seen.clear()
    rows = X.assign(mark=np.arange(len(X)) + 0.5)
    result = compare(rows, learners={"spy": Spy}, epsilons=[0.05, 0.2])
    folds = [ids for step, _, ids in Spy.seen if step == "prepare" and len(ids) < len(X)]
    assert len(folds) == 3 and sum(step == "learn" and len(ids) < len(X) for step, _, ids in Spy.seen) == 6
    held_out = [rows.index.difference(ids) for ids in folds]
    assert sorted(np.concatenate(held_out)) == list(range(len(X)))
    assert np.ptp([pd.crosstab(Y[test], GROUPS[test]) for test in held_out], axis=0).max() <= 1
    for train, test in zip(folds, held_out, strict=True):
        alone = Sound(metric="sp", epsilon=0.05, holds_on="training").fit(
            rows.loc[train], Y[train], sensitive_features=GROUPS[train]
        )
        assert np.array_equal(result.predictions["spy ε=0.05"][test], alone.predict(rows.loc[test]))


def test_the_picks_and_the_frontier_are_what_their_names_say(study):
    models = study.candidates.query("not constant")
    useful = models[models["accuracy"] > max(Y.mean(), 1 - Y.mean())]
    assert study.picks.loc["most accurate", "accuracy"] == useful["accuracy"].max()
    assert study.picks.loc["fairest", "gap"] == useful["gap"].min()
    assert study.picks.eval("accuracy - gap")["best trade-off"] == useful.eval("accuracy - gap").max()
    for _, own in models.groupby("learner"):
        points = set(zip(own["accuracy"], own["gap"], strict=True))
        unbeaten = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points)}
        on_it = study.frontier.loc[study.frontier.index.intersection(own.index)]
        assert set(zip(on_it["accuracy"], on_it["gap"], strict=True)) == unbeaten


def test_a_pick_is_refitted_on_all_rows_and_shown(study):
    pick, model = study.picks.loc["fairest"], study.model("fairest")
    assert model.training_["rows"] == len(X)
    assert gap_by_hand("sp", Y, model.predict(X), GROUPS) <= pick["epsilon"]
    assert str(model.describe().rows[0][0]).split()[0] in study.to_html()


def test_alternatives_have_a_smaller_gap_and_say_what_they_cost(study):
    own = (X["income"].fillna(50) > 54).astype(int)
    gap, found = gap_by_hand("sp", Y, own, GROUPS), study.alternatives.loc["cut-off"]
    assert set(found.index) == set(study.candidates.query(f"gap < {gap} and not constant").index) != set()
    for name, row in found.iterrows():
        better = (study.predictions[name] == Y).astype(int) - (own == Y)
        assert row["accuracy_change"] == pytest.approx(better.mean())
        # Wider than one plain paired interval, since it allows for every candidate.
        assert 1.96 < (row["accuracy_change_high"] - better.mean()) / better.sem() < 3.2


@pytest.mark.parametrize("plot", ["plot_frontier", "plot_epsilon", "plot_complexity"])
def test_each_chart_is_valid_in_a_notebook(study, plot):
    drawn = getattr(study, plot)().to_json(validate=True)
    assert any(str(100 * gap) in drawn for gap in study.picks["gap"])


def test_a_gap_that_closes_by_refusing_more_people_is_called_levelling_down():
    data = fairaudit.load_dataset("adult")
    rows = (part[:6000] for part in (data.X, data.y, data.sensitive_features))
    result = compare(
        *rows, learners=["lr"], epsilons=[0.05, None], favorable="positive", params={"lr": {"reweight": False}}
    )
    row = result.levelling_down.loc["lr ε=0.05"]
    assert row["group"] == "Male" and row["after"] < row["before"] and row["other_after"] <= row["other_before"]
    assert "only by serving a group worse" in result.to_html()


def test_a_constant_classifier_is_never_a_pick():
    result = compare(learners={"idle": LearnsNothing}, epsilons=[0.01, 0.1])
    assert result.candidates["constant"].all() and result.picks.empty and not result.passes("sp")
    assert "There is no pick" in result.to_html()


def test_the_study_goes_on_past_a_failure_and_an_infeasible_model():
    result = compare(learners={"bad": Crashes, "lr": "lr"}, metric="cuae", epsilons=[0, 0.3])
    assert result.dropouts["kind"].to_dict() == {"bad ε=0": "failed", "bad ε=0.3": "failed", "lr ε=0": "infeasible"}
    assert list(result.candidates.index) == ["lr ε=0.3"]
    assert "out of widgets" in result.to_html() and "Nothing feasible" in result.to_html()


def test_one_seed_gives_one_result_with_any_number_of_jobs():
    options = {"learners": SHIPPED, "epsilons": [0.05], "folds": 2}
    alone, shared = (compare(**options, jobs=jobs).to_dict() for jobs in (1, 2))
    assert alone == shared
    assert compare(learners=["lr"], seed=1).to_dict()["models"] != compare(learners=["lr"]).to_dict()["models"]


def test_with_shuffled_labels_no_learner_beats_the_constant():
    data = fairaudit.load_dataset("german")
    shuffled = np.random.default_rng(0).permutation(data.y)
    result = compare(data.X, shuffled, data.sensitive_features, learners=SHIPPED, epsilons=[0.05, None], folds=5)
    assert len(result.candidates) == 2 * len(SHIPPED)
    assert (result.candidates["accuracy"] <= 0.7 + np.sqrt(0.7 * 0.3 / 1000)).all()


def test_counts_are_people_and_unlabelled_rows_train_nothing():
    counts = np.arange(len(X)) % 3
    repeated = (part.loc[part.index.repeat(counts)] for part in (X, Y, GROUPS))
    options = {"learners": ["lr"], "epsilons": [0.1]}
    assert compare(count=counts, **options).to_dict()["models"] == compare(*repeated, **options).to_dict()["models"]
    partly = compare(y=Y.mask(X.index < 100), **options)
    assert partly.model("lr ε=0.1").training_["rows"] == len(X) - 100 and len(partly.predictions) == len(X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_weight": np.linspace(1, 2, len(X))}, "cannot train on sampling weights"),
        ({"params": {"cert": {"max_depth": [2]}}}, "Did you mean 'cart'"),
        ({"params": {"cart": {"epsilon": [0.1]}}}, "for the whole study"),
        ({"params": {"cart": {"max_depth": range(1, 999)}}}, "over 2,000 models"),
        ({"epsilons": [5]}, "epsilon"),
        ({"y": (X.index < 2).astype(int)}, "too few for 3 folds"),
        ({"groups": ["a"] * len(X)}, "needs two groups"),
    ],
)
def test_a_mistake_is_named_before_any_training(options, message):
    with pytest.raises(fairaudit.InputError, match=message):
        compare(learners=["cart"], **options)
