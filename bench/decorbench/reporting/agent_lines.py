"""What the agent cost, what its harness did, and whether its model can measure at all."""

from collections import Counter
from collections.abc import Iterator, Sequence

from decorbench.ledger.summaries import Cost
from decorbench.scoring.report import Report, TrialReport
from decorbench.text import counted, spread

#: What a loop had to get round, whatever its options.
_MISHAPS = {
    "context_full": "earlier turns were dropped from a full context",
    "tools_refused": "the endpoint refused native tools, so commands were fenced",
    "malformed_call": "a malformed tool call was sent back",
    "database_replaced": "the database no longer started, so the next round got an empty one",
    "stalled": "the work was ended after many turns in a row that ran nothing",
}


def instrument_lines(report: Report, trials: Sequence[TrialReport]) -> Iterator[tuple[str, str]]:
    """A label and a sentence for each."""
    acts = sum((Counter(trial.harness) for trial in trials), Counter[str]())
    lines = {
        "Cost": cost_line(trials) or _time_line(trials),
        "Harness": "; ".join(
            f"{name}={value}"
            + ("" if name == "pacing" else f" fired {counted(acts[name], 'time')}")
            for name, value in report.agent.harness.items()
        ),
        "Edits": edits_line(trials),
        "Loop": "; ".join(
            f"{told} ({counted(acts[name], 'time')})"
            for name, told in _MISHAPS.items()
            if acts[name]
        ),
    }
    return ((label, line) for label, line in lines.items() if line)


def cost_line(trials: Sequence[TrialReport]) -> str:
    """A judged trial's median cost, and the money of all, since the others were paid for too."""
    paid = [trial.cost for trial in trials if trial.cost and trial.cost.turns]
    costs = [t.cost for t in trials if t.cost and t.cost.turns and t.status == "judged"] or paid
    if not costs:
        return ""
    total, tokens = sum(paid, Cost()), "tokens unknown"
    if all(cost.tokens is not None for cost in costs):
        read = spread([cost.input_tokens or 0 for cost in costs])
        tokens = f"{read} tokens in, {spread([cost.output_tokens or 0 for cost in costs])} out"
    turns = counted(spread([cost.turns for cost in costs]), "turn")
    line = f"{turns}, {tokens}, {spread([round(cost.seconds, 1) for cost in costs])} s"
    if total.waited_seconds >= 1:
        line += f"; {total.waited_seconds:.0f} s of waiting for the endpoint not charged"
    return line + ("; money unknown" if total.money is None else f"; ${total.money:.4f} in all")


def _time_line(trials: Sequence[TrialReport]) -> str:
    """A feature's cost is one of its results, even where no model took a turn."""
    times = [round(trial.cost.seconds, 1) for trial in trials if trial.cost and trial.feature]
    return f"{spread(times)} s; no model turns or tokens were recorded" if times else ""


def edits_line(trials: Sequence[TrialReport]) -> str:
    uses = [trial.edit_use for trial in trials if trial.edit_use]
    if not uses:
        return ""
    attempts, failed = sum(use.attempts for use in uses), sum(use.failed for use in uses)
    known = all(use.output_tokens is not None for use in uses)
    tokens = sum(use.output_tokens or 0 for use in uses) if known else "an unknown number of"
    return f"{failed} of {attempts} failed ({failed / attempts:.0%}), in {tokens} output tokens"
