import pytest

from fairaudit.learning import make_learner
from fairaudit.testing import check_learner, run_checks
from fairaudit.testing.checks import CHECKS
from fairaudit.testing.kit import run_check
from fairaudit.testing.trial import Trial
from support import learners

BROKEN = [
    ("learning", learners.LearnsNothing, "a constant on"),
    ("text labels", learners.AssumesZeroOne, "predict must return 'refer' or 'approve'"),
    ("missing values", learners.TripsOnMissing, "IntCastingNaNError"),
    ("unseen categories", learners.TripsOnUnseen, "gold"),
    ("constraint", learners.IgnoresTheConstraint, "a constant would do"),
    ("constraint", learners.ClaimsToBeFair, "above epsilon"),
    ("three groups", learners.SeesTwoGroups, "above epsilon"),
    ("own terms", learners.IgnoresMonotone, "more income"),
    ("sql", learners.WritesOtherSql, "SQL and predict differ"),
    ("cloning", learners.DropsAParameter, "drops a parameter"),
    ("fixed seed", learners.Unseeded, "Two fits"),
    ("worker", learners.BoundToItsProcess, "another process"),
    ("shared work", learners.PreparesForOneEpsilon, "another epsilon"),
    ("description", learners.NamesEncodedColumns, "not the user's columns"),
    ("saving", learners.ForgetsItsThreshold, "predicts differently"),
    ("saving", learners.CannotBeSaved, "needs get_state"),
]
BY_NAME = {check.name: check for check in CHECKS}


@pytest.fixture(scope="module")
def trial_of():
    """Trials that share one worker process, which takes seconds to start."""
    with Trial(learners.Sound()).pool as pool:

        def make(learner):
            trial = Trial(make_learner(learner))
            trial.pool = pool
            return trial

        yield make


@pytest.mark.parametrize("name", learners.SHIPPED)
def test_shipped_learners_pass_every_check(trial_of, name):
    trial = trial_of(make_learner(name, max_iter=6, learning_rate=0.5) if name == "boost" else name)
    assert [outcome for check in CHECKS if (outcome := run_check(check, trial)).status != "passed"] == []


def test_the_learner_that_the_broken_ones_alter_passes():
    check_learner(learners.Sound)


@pytest.mark.parametrize(("name", "learner", "detail"), BROKEN, ids=[learner.__name__ for _, learner, _ in BROKEN])
def test_each_check_rejects_a_learner_broken_for_it(trial_of, name, learner, detail):
    outcome = run_check(BY_NAME[name], trial_of(learner))
    assert outcome.status == "failed" and detail in outcome.detail and outcome.advice


def test_a_heavy_entry_module_is_rejected(install_plugins, trial_of):
    source = """
    import scipy

    @fairaudit.hookimpl
    def fairaudit_learners():
        return [fairaudit.Learner("heavy", "support.learners:Sound")]
    """
    install_plugins(heavy=source)
    outcome = run_check(BY_NAME["quick import"], trial_of("heavy"))
    assert outcome.status == "failed" and "imports scipy" in outcome.detail


def test_no_check_lacks_a_broken_learner():
    assert {name for name, _, _ in BROKEN} | {"quick import"} == set(BY_NAME)


def test_a_failure_says_what_to_change_and_spares_the_checks_that_need_it(run):
    with pytest.raises(AssertionError, match=r"(?s)fails 1 of.*What to change: learn\(problem\)"):
        check_learner(learners.LearnsNothing)
    assert [outcome.status for outcome in run_checks(learners.LearnsNothing)][1:] == ["skipped"] * (len(CHECKS) - 1)
    done = run("plugins", "check", "support.learners:LearnsNothing")
    assert done.code == 1 and "What to change" in done.out


@pytest.mark.parametrize("name", ["cart", "plugins", "Big", "9lives", "../up", "all"])
def test_a_new_plugin_needs_a_free_and_usable_name(run, tmp_path, name):
    assert run("plugins", "new", name).code == 2
    assert list(tmp_path.iterdir()) == []


def test_a_new_plugin_overwrites_nothing(run, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("precious")
    assert run("plugins", "new", "mine").code == 2
    assert (tmp_path / "mine" / "README.md").read_text() == "precious"
