"""The reader's words for a decision and an outcome."""

import pytest

from fairaudit.columns.outcomes import Words
from fairaudit.report.phrases import decision_phrases, implied_benefit, outcome_phrases
from support.populations import counted, said

REPAID = Words("repaid", "1", "0")


@pytest.mark.parametrize(
    ("words", "label", "positive", "negative", "benefit"),
    [
        (Words("is_hired", "Y", "N"), None, "were hired", "were not hired", "positive"),
        (Words("loanDenied", "1", "0"), REPAID, "were denied", "were not denied", "negative"),
        (Words("denied", "0", "1"), None, "were not denied", "were denied", "positive"),
        (Words("action", "Decline", "Approve"), None, "were declined", "were approved", "negative"),
        (Words("not_hired", "1", "0"), None, "had not_hired = 1", "had not_hired = 0", None),
        (Words("approved_flag", "1", "0"), None, "were approved", "were not approved", "positive"),
        (Words("hired", "2", "1"), None, "had hired = 2", "had hired = 1", None),
        (Words("pred", "1", "0"), REPAID, "were predicted to repay", "were predicted not to repay", None),
        (None, Words("y", "grant", "deny"), "were predicted to be granted", "were predicted not to be granted", None),
        (None, Words("income", ">50K", "<=50K"), "were predicted “>50K”", "were predicted “<=50K”", None),
        (Words("pred", "1", "0"), Words("y", "1", "0"), "were predicted positive", "were predicted negative", None),
    ],
)
def test_a_decision_is_worded_from_its_column(words, label, positive, negative, benefit):
    found = decision_phrases(words, None, label)
    assert (found.positive, found.negative, implied_benefit(found)) == (positive, negative, benefit)


def test_an_outcome_is_worded_from_its_column():
    found = [outcome_phrases(Words(name, "1", "0"), (), None).negative for name in ("default", "two_year_recid", "y")]
    assert found == ["did not default", "did not reoffend", "had y = 0"]


def test_an_option_gives_the_words():
    rows = [("Men", 1, 1, 900), ("Men", 1, 0, 100), ("Women", 1, 1, 500), ("Women", 1, 0, 500)]
    result = counted(rows, checks="eopp", decision_words="called back", outcome_words="could do the job,could not")
    assert (
        "Among people who could do the job, 50.0% of the Women group and 10.0% of the Men group were not called back"
        in said(result)
    )
