"""What two runs' facts from the generators can say, and whether the generators were taken up."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from decorbench.comparing.inference import chance_of_as_low, is_lower
from decorbench.comparing.summary import Scores, Summary
from decorbench.scoring.measures import FROM_GENERATORS
from decorbench.text import counted

#: A rise that chance gives more often than this excuses no cost.
_CLEAR_RISE = Fraction(1, 100)


def comparable(was: Scores, now: Scores) -> bool:
    """Whether both runs have facts, out of one total."""
    return len(was.of_facts) == 1 and was.of_facts == now.of_facts


def totals(scores: Scores) -> str:
    return " or ".join(map(str, scores.of_facts))


def unknown(scores: Scores) -> int:
    """How many trials should show facts, and do not."""
    return 0 if scores.is_feature else scores.trials - len(scores.values(FROM_GENERATORS))


def shared_features(was: Scores, now: Scores) -> list[str]:
    return [name for name in was.facts if name in now.facts] if comparable(was, now) else []


def taken_up(was: Scores, now: Scores, scripted: bool) -> bool:
    """Whether the agent clearly used the generators for more of the task, and got more from them.

    A generator that only gives more for the same calls was improved, and not taken up.
    """

    def rose(a: Sequence[int], b: Sequence[int]) -> bool:
        return is_lower(a, b) and (scripted or chance_of_as_low(a, b) <= _CLEAR_RISE)

    calls = was.measures["good_calls"], now.measures["good_calls"]
    if not comparable(was, now):
        return rose(*map(_any, calls))
    facts = was.values(FROM_GENERATORS), now.values(FROM_GENERATORS)
    columns = was.facts.get("column_name", ()), now.facts.get("column_name", ())
    return rose(*facts) and (rose(*calls) or rose(*columns) or rose(*map(_any, facts)))


def doubts(baseline: Summary) -> Iterator[str]:
    """What a baseline does not know exactly."""
    for name, scores in baseline.tasks.items():
        of_all = f"of {counted(scores.trials, 'trial')}"
        if missing := unknown(scores):
            yield f"{name}: the facts from the generators are unknown in {missing} {of_all}"
        if bounds := len(scores.manual_at_least):
            yield (
                f"{name}: manual work is a lower bound in {bounds} {of_all}. It is stored as "
                "that, and a rise above it may be left undecided"
            )


def _any(values: Sequence[int]) -> list[int]:
    return [int(value > 0) for value in values]
