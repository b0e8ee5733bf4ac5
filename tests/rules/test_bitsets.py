import numpy as np
import pandas as pd
import pytest

from fairaudit.rules import Binarizer, BitTable, count_columns, count_of, equal_rows, pack, sweep_of, unpack


@pytest.mark.parametrize("merge", [True, False])
@pytest.mark.parametrize(("rows", "n_groups"), [(5, 2), (640, 1), (20_000, 3), (3000, 200)])
def test_counts_equal_those_taken_row_by_row(rows, n_groups, merge):
    rng = np.random.default_rng(rows)
    X = pd.DataFrame(rng.geometric(0.6, (rows, 3)), columns=list("abc"))
    y, groups = rng.integers(2, size=rows), rng.integers(-1, n_groups, rows)
    binarizer = Binarizer().fit(X)
    table, masks = BitTable.of(binarizer.conditions_, X, y, groups, n_groups, merge), binarizer.transform(X)

    def counted(mask):
        return [int((mask & (groups == g) & (y == label)).sum()) for g in [*range(n_groups), -1] for label in (0, 1)]

    assert table.sizes.tolist() == counted(True)
    assert table.count(table.bits).tolist() == [counted(mask) for mask in masks.T]
    assert table.count(table.cover([1, -2])).tolist() == counted(masks[:, 1] & masks[:, -2])
    assert table.count(~table.bits[0], table.everyone).tolist() == counted(~masks[:, 0])


def test_equal_rows_share_their_bits():
    X = pd.DataFrame({"a": np.arange(100_000) % 4})
    table = BitTable.of(Binarizer().fit(X).conditions_, X, np.arange(100_000) % 2)
    assert table.bits.shape[1] < 30


def test_rows_are_numbered_alike_only_if_every_mask_agrees():
    masks = np.random.default_rng(0).random((200, 300)) < 0.004
    found = equal_rows(masks, 300)
    assert ((found[:, None] == found) == (masks.T[:, None] == masks.T).all(axis=2)).all()


def test_packing_pads_with_zeros():
    assert pack(np.array([1, 0, 1], bool)).tolist() == [5]
    assert unpack(pack(np.ones((2, 70), bool))).sum(axis=1).tolist() == [70, 70]


@pytest.mark.parametrize("rows", [50, 9000])
def test_a_sweep_counts_every_condition_as_a_sum_over_rows_does(rows):
    rng = np.random.default_rng(0)
    X = (
        pd.DataFrame(rng.integers(6, size=(rows, 7)))
        .add_prefix("c")
        .astype(float)
        .mask(rng.random((rows, 7)) < [0.1, *[0] * 6])
    )
    y, groups, binarizer = rng.integers(2, size=rows), rng.integers(2, size=rows), Binarizer().fit(X)
    table, masks = BitTable.of(binarizer.conditions_, X, y, groups, 2), binarizer.transform(X)
    sweep = sweep_of(table)
    counts = np.zeros((6, len(sweep.conditions) + 1), np.int64)
    count_columns(sweep, table.bits[20], 0, counts)
    assert (
        sorted(sweep.conditions[sweep.conditions >= 0])
        == list(range(len(table.bits)))
        != list(range(len(counts.T) - 1))
    )
    for column, side in np.argwhere(sweep.conditions >= 0):
        inside = masks[:, 20] & masks[:, sweep.conditions[column, side]]
        expected = np.bincount((2 * groups + y)[inside], minlength=6)
        assert [count_of(counts, block, column, side) for block in range(6)] == expected.tolist()
