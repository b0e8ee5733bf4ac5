"""New rows that are unlike the training rows."""

import numpy as np
import pytest

import fairaudit
from fairaudit.learning import InputCounts, InputWarning, model_file, unchecked_inputs
from support.learners import applicants

X, Y, GROUPS = applicants()
NEW = applicants(200, seed=1)[0]
pytestmark = pytest.mark.filterwarnings("error::fairaudit.learning.InputWarning")


@pytest.fixture(scope="module")
def model():
    """As its file gives it back."""
    return model_file.loads(model_file.dumps(fairaudit.learner("lr", metric=None).fit(X, Y)), "it")


@pytest.mark.parametrize("name", ["lr", "cart", "boost", "faircg", "faircorels"])
@pytest.mark.parametrize("other", [[], ["Maybe"]])
def test_y_and_n_are_the_yes_and_no_of_training(name, other):
    answers = np.random.default_rng(0).choice(["Yes", "No", *other], len(X))
    rows = X[["income"]].assign(insured=answers)
    model = fairaudit.learner(name, metric=None).fit(rows, answers == "Yes")
    short = rows.assign(insured=rows["insured"].replace({"Yes": "Y", "No": "N"}))
    assert np.array_equal(model.predict(short), answers == "Yes")


def test_counts_add_up_over_batches(model):
    rows = NEW.assign(plan=NEW["plan"].mask(NEW.index < 30, "gold"))
    total = sum((model.count_inputs(rows[start : start + 70]) for start in range(0, 200, 70)), InputCounts())
    assert total == model.count_inputs(rows) and set(total.columns) == {"income", "plan"}
    assert (total.columns["plan"].unseen, total.columns["plan"].missing) == (30, rows["plan"].isna().sum())
    assert model.check_inputs(total) == [total.note("plan")] and "'gold'" in total.note("plan")


def test_only_more_strange_cells_than_training_had_are_warned_of(model):
    model.predict(NEW)
    model.predict(NEW[NEW["income"].isna()][:1])
    with pytest.warns(InputWarning, match="plan has 1 value unseen"):
        model.predict(NEW[:1].assign(plan="gold"))
    with pytest.warns(InputWarning, match="income has 1.. missing"):
        model.predict(NEW.assign(income=NEW["income"].where(NEW.index < 80)))


@pytest.mark.parametrize("change", [{"income": np.nan}, {"plan": None}, {"plan": "Basique"}, {"owner": None}])
def test_a_column_with_no_known_value_is_refused(model, change):
    with pytest.raises(fairaudit.InputError, match=f"reads {next(iter(change))}, but no row has a value"):
        model.predict(NEW.assign(**change))
    with unchecked_inputs():
        assert len(model.predict(NEW.assign(**change))) == len(NEW)


def test_a_column_that_the_model_does_not_read_may_be_empty():
    model = fairaudit.learner("cart", metric=None).fit(X, X["owner"])
    assert np.array_equal(model.predict(NEW.assign(plan=None)), NEW["owner"])
