import random
import runpy
from fractions import Fraction
from itertools import combinations
from math import comb
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decorbench.comparing import inference
from decorbench.comparing.inference import (
    chance_of_as_low,
    least_chance,
    mean_interval,
    share_interval,
)

samples = st.lists(st.integers(-6, 30), min_size=1, max_size=5)


@given(samples, samples)
def test_counting_agrees_with_listing_every_draw(sample, others):
    sums = [sum(draw) for draw in combinations(sample + others, len(sample))]
    expected = Fraction(sum(total <= sum(sample) for total in sums), len(sums))
    assert chance_of_as_low(sample, others) == expected


@given(samples, st.integers(1, 5), st.integers(0, 3))
def test_the_least_chance_is_the_least_of_every_deal(values, before, without_value):
    trials = [*values, *[None] * without_value]
    chances = [1]
    for later in combinations(range(len(trials)), max(len(trials) - before, 0)):
        a, b = (
            [v for i, v in enumerate(trials) if v is not None and (i in later) == side]
            for side in (False, True)
        )
        chances += [chance_of_as_low(b, a)] if b else []
    assert least_chance(values, before, max(len(trials) - before, 0)) == min(chances)


def test_a_hundred_against_a_hundred_is_still_exact():
    # With two values, it is the hypergeometric tail.
    tail = sum(comb(100, k) * comb(100, 100 - k) for k in range(41))
    chance = chance_of_as_low([70] * 40 + [0] * 60, [70] * 60 + [0] * 40)
    assert chance == Fraction(tail, comb(200, 100))


@pytest.mark.parametrize("shift", [0, 5])
def test_past_what_can_be_counted_sampling_gives_nearly_the_same(monkeypatch, shift):
    sample, others = range(10), range(shift, 10 + shift)
    exact = float(chance_of_as_low(sample, others))
    monkeypatch.setattr(inference, "_MOST_WORK", 0)
    assert float(chance_of_as_low(sample, others)) == pytest.approx(exact, rel=0.3)


def test_an_interval_holds_the_true_difference_95_times_in_100():
    rng = random.Random(0)
    pairs = (
        ([round(rng.gauss(m, m / 5)) for _ in range(6)] for m in (20, 30)) for _ in range(1000)
    )
    held = sum(low <= 10 <= high for low, high in (mean_interval(*pair) for pair in pairs))
    assert 935 <= held <= 975


def test_shares_get_newcombes_interval():
    # The first example of Newcombe (1998), 56/70 against 48/80.
    interval = share_interval([1] * 48 + [0] * 32, [1] * 56 + [0] * 14)
    assert interval == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_no_interval_is_claimed_without_a_spread():
    assert mean_interval([1], [2, 3]) is mean_interval([1, 1], [2, 2]) is None
    assert share_interval([1], [0, 1]) is None


@pytest.mark.slow
def test_the_gate_seldom_raises_a_false_alarm_and_catches_a_rise_by_half():
    alarms = runpy.run_path(Path(__file__).parents[2] / "benchmarks/gate.py")["alarms"]
    # As many nights as in the published table: with fewer, 0.8% cannot be told from 1%.
    assert alarms(3000, 10, 10) <= 0.01
    assert alarms(500, 10, 10, calls=1.5) >= 0.7
    assert alarms(1, 3, 3, calls=9) is None


@pytest.mark.slow
def test_the_gate_catches_a_noisy_agents_lost_not_null_on_nine_nights_in_ten():
    simulation = runpy.run_path(Path(__file__).parents[2] / "benchmarks/gate.py")
    assert simulation["losses"](500, 10, simulation["AGENTS"]["Noisy"], "nullability") >= 0.9
