"""The exact search's kernel: extend prefixes by every antecedent, and prune by sound bounds alone.

CORELS also drops rules of small support, and the less accurate of two orders of the same rules. Either may be
just what makes a list fair, so neither bound is here.
"""

import numpy as np

from fairaudit.rules import Bits, Flags, Floats, Ints, Terms, admits, count, count_each, gap, kernel, set_parts, tally
from fairaudit_plugins.faircorels.bounds import Relaxation, can_be_fair, fewest_errors
from fairaudit_plugins.faircorels.frontier import BOUND, CAPTURED, OBJECTIVE, Children, Entries, Steps, dominated
from fairaudit_plugins.faircorels.task import TIE, Costs, Task, errors


@kernel
def _mix(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: each bit of the result depends on every bit of the word."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _fingerprint(left: Bits, selected: Ints, terms: Terms, salts: Bits) -> tuple[int, int]:
    """128 bits for the symmetry key: the rows that are left, and each rate's two parts in each set."""
    key = check = np.uint64(0)
    for word in range(len(left)):
        key += _mix(left[word] ^ salts[0, word])
        check += _mix(left[word] ^ salts[1, word])
    for rate in range(len(terms)):
        for group in range(terms.shape[1]):
            if terms[rate, group].first == group:
                above, below = set_parts(selected, terms, rate, group)
                parts = np.uint64(np.int64(above) << 32 | np.int64(below))
                key, check = _mix(key + parts), _mix(check + parts)
    return np.int64(key), np.int64(check)  # type: ignore[return-value]


@kernel
def _replay(task: Task, bits: Bits, steps: Steps, left: Bits, positive: Bits) -> int:
    """Set the rows that a prefix leaves and those that it predicts positive. Returns its length."""
    for word in range(len(left)):
        left[word], positive[word] = task.everyone[word], 0
    rules = 0
    while rules < len(steps) and steps[rules] >= 0:
        antecedent, chosen = steps[rules] >> 1, np.uint64(0) - np.uint64(steps[rules] & 1)
        for word in range(len(left)):
            positive[word] |= bits[antecedent, word] & left[word] & chosen
            left[word] &= ~bits[antecedent, word]
        rules += 1
    return rules


@kernel
def _prefix_errors(selected: Ints, left: Ints, sizes: Ints, costs: Costs) -> float:
    """The cost of the errors among the rows that a prefix captures."""
    false_positives, true_positives = tally(selected)
    missed = tally(sizes)[1] - true_positives - tally(left)[1]
    return costs.false_positive * false_positives + costs.false_negative * missed


@kernel
def branch(
    task: Task,
    bits: Bits,
    labels: Flags,
    relaxation: Relaxation,
    salts: Bits,
    known: Entries,
    prefixes: Steps,
    floors: Floats,
    incumbent: float,
    out: Children,
) -> tuple[int, float, int, int]:
    """Write the children that could still lead to a better fair list, each bounded by its parent's floor too.

    Each child is also tried as a whole list, with the opposite label for its default: with the same label it
    would only be its parent again. Returns the number of children, and the cost, parent and step of the best
    fair list that beats the incumbent, whose parent is -1 if there is none.
    """
    starts, weights, sizes, terms = task.starts, task.weights, task.sizes, task.terms
    costs, offsets, choices = relaxation.costs, relaxation.offsets, relaxation.choices
    limits, penalty = task.rule_limits, task.costs.rule
    links, entries, scores = out
    left, positive, rest = np.empty_like(task.everyone), np.empty_like(task.everyone), np.empty_like(task.everyone)
    selected, remaining, chosen = np.empty_like(sizes), np.empty_like(sizes), np.empty_like(sizes)
    now_selected, now_left, whole = np.empty_like(sizes), np.empty_like(sizes), np.empty_like(sizes)
    captured = np.empty((len(bits), len(sizes)), np.int64)
    relaxed, corners = np.empty_like(offsets), np.empty((4, len(sizes)), np.int64)
    children, best, best_parent, best_step = 0, incumbent, -1, -1
    for parent in range(len(prefixes)):
        rules = _replay(task, bits, prefixes[parent], left, positive)
        count(positive, positive, starts, weights, selected)
        count(left, left, starts, weights, remaining)
        key, check = _fingerprint(left, selected, terms, salts)
        if dominated(known, key, check, _prefix_errors(selected, remaining, sizes, task.costs), rules, np.bool_(True)):
            continue
        rules += 1
        count_each(bits, left, starts, weights, captured)
        for antecedent in range(len(bits)):
            for block in range(len(sizes)):
                whole[block] = captured[antecedent, block]
                now_left[block] = remaining[block] - whole[block]
            negatives, positives = tally(whole)
            negatives_left, positives_left = tally(now_left)
            # The default must decide some rows too.
            if negatives_left + positives_left < limits.min_rows:
                continue
            priced = 0
            for label in range(2):
                if not (labels[antecedent, label] and admits(limits, label, negatives, positives)):
                    continue
                for block in range(len(sizes)):
                    now_selected[block] = selected[block] + label * captured[antecedent, block]
                    whole[block] = now_selected[block] + (1 - label) * now_left[block]
                cost = errors(whole, sizes, task.costs) + penalty * rules
                allowed = admits(limits, 1 - label, negatives_left, positives_left)
                if cost < best - TIE and allowed and gap(whole, terms) <= task.limit:
                    best, best_parent, best_step = cost, parent, 2 * antecedent + label

                # One-step lookahead: whatever extends this child pays for one more rule.
                wrong, ahead = _prefix_errors(now_selected, now_left, sizes, task.costs), penalty * (rules + 1)
                bound = max(floors[parent], wrong + ahead)
                if rules == task.max_rules:
                    continue
                for index in range(len(offsets)):
                    if bound >= incumbent - TIE:
                        break
                    if index == priced:
                        for word in range(len(left) if index == 0 else 0):
                            rest[word] = left[word] & ~bits[antecedent, word]
                        count(choices[index], rest, starts, weights, chosen)
                        relaxed[index] = offsets[index]
                        for block in range(len(sizes)):
                            relaxed[index] += costs[index, block] * chosen[block]
                        priced += 1
                    least = relaxed[index]
                    for block in range(len(sizes)):
                        least += costs[index, block] * now_selected[block]
                    bound = max(bound, fewest_errors(least, relaxation.whole) + ahead)
                if bound >= incumbent - TIE or not can_be_fair(now_selected, now_left, terms, corners):
                    continue
                key, check = _fingerprint(rest, now_selected, terms, salts)
                if dominated(known, key, check, wrong, rules, np.bool_(False)):
                    continue
                links[children, 0], links[children, 1] = parent, 2 * antecedent + label
                entry = entries[children]
                entry.key, entry.check, entry.errors, entry.rules = key, check, wrong, rules
                rarer = min(task.costs.false_positive * negatives_left, task.costs.false_negative * positives_left)
                scores[children, BOUND] = bound
                scores[children, OBJECTIVE] = wrong + rarer + penalty * rules
                scores[children, CAPTURED] = sum(tally(sizes)) - negatives_left - positives_left
                children += 1
    return children, best, best_parent, best_step
