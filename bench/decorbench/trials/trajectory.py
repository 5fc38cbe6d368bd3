"""A trial's log as ATIF, Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator, Sequence
from typing import Any

from decorbench import __version__
from decorbench.agents.agent import AgentInfo
from decorbench.ledger.events import (
    Answered,
    Asked,
    CommandEnded,
    CommandStarted,
    Event,
    ModelTurn,
    ToolUsed,
)
from decorbench.ledger.summaries import cost_of
from decorbench.models.model import ToolCall

Json = dict[str, Any]


def as_atif(events: Sequence[Event], instrument: AgentInfo, prompt: str, session: str) -> Json:
    steps = _steps(events, has_tool_log=any(isinstance(event, ToolUsed) for event in events))
    if not steps or steps[0]["source"] != "user":
        steps.insert(0, {"source": "user", "message": prompt})
    cost = cost_of(events)
    return {
        "schema_version": "ATIF-v1.6",
        "session_id": session,
        "agent": _known(
            name=f"decorbench {instrument.agent}",
            version=__version__,
            model_name=instrument.model,
            extra={"scripted": instrument.scripted, "harness": instrument.harness},
        ),
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": _known(
            total_prompt_tokens=cost.input_tokens,
            total_completion_tokens=cost.output_tokens,
            total_cost_usd=cost.money,
            total_steps=len(steps),
        ),
    }


def _steps(events: Sequence[Event], *, has_tool_log: bool) -> list[Json]:
    steps: list[Json] = []
    for event in events:
        match event:
            case ModelTurn():
                steps += _turn(event)
            case ToolUsed():
                parsed = ToolCall("", event.name, event.arguments).parsed
                _call(steps, event.name, parsed or {"malformed": event.arguments})
                _observe(steps, event.result)
            case _ if has_tool_log:
                pass
            case CommandStarted(is_program=False):
                _call(steps, "bash", {"command": event.text})
            case Answered():
                _call(steps, "answer", {"keys": event.keys})
            case Asked():
                _observe(steps, event.text)
            case CommandEnded():
                _observe(steps, event.output)
    return steps


def _turn(turn: ModelTurn) -> Iterator[Json]:
    if turn.told:
        yield {"source": "user", "message": turn.told}
    metrics = _known(
        prompt_tokens=turn.input_tokens,
        completion_tokens=turn.output_tokens,
        cached_tokens=turn.cached_tokens or None,
        cost_usd=turn.money,
    )
    yield {"source": "agent", "message": turn.reply, "metrics": metrics}


def _call(steps: list[Json], name: str, arguments: Json) -> None:
    if not steps:  # a script, which has no turn
        steps.append({"source": "agent", "message": ""})
    calls = steps[-1].setdefault("tool_calls", [])
    number = f"call_{len(steps)}_{len(calls) + 1}"
    calls.append({"tool_call_id": number, "function_name": name, "arguments": arguments})


def _observe(steps: list[Json], content: str) -> None:
    if steps and (calls := steps[-1].get("tool_calls")):
        results = steps[-1].setdefault("observation", {"results": []})["results"]
        results.append({"source_call_id": calls[-1]["tool_call_id"], "content": content})


def _known(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
