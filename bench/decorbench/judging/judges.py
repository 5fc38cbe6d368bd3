"""Finds judges, and learns what each promises without running its code in this process."""

import ast
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from types import ModuleType

from decorbench.errors import RefusalError
from decorbench.judging import api
from decorbench.judging.api import Checker, CheckSpec, Outcome, Verdict, fail, skip
from decorbench.judging.evidence import Evidence, Observation
from decorbench.judging.isolation import JUDGE_FILE, JobFailure, attempt, isolated
from decorbench.plan.document import read_text
from decorbench.probes.app import App, AppError

LOAD_SECONDS = 30


@dataclass(frozen=True)
class Judge:
    name: str
    path: Path
    #: Read once, so that what is proven is what judges, even if the file is edited in a run.
    source: str
    check_specs: tuple[CheckSpec, ...]

    @property
    def samples(self) -> Path:
        return self.path.parent / "samples" / self.name


def has_check(judges: Sequence[Judge], id: str) -> bool:
    """Whether a run could give this check, under its own id or in a family such as `discover.*`."""
    known = [check_spec.id for judge in judges for check_spec in judge.check_specs]
    families = (name[:-1] for name in (*known, "gate.*", "workflow.*") if name.endswith(".*"))
    return id in known or id.startswith(tuple(families))


def known_asks(judges: Sequence[Judge]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(p.asked_by for judge in judges for p in judge.check_specs))


def execute(code: str | ast.Module) -> dict[str, Checker]:
    """Run a judge's file, and return its checks by id. Call it only under `isolated`."""
    api.declared.clear()
    # Dataclasses look their module up by name.
    module = sys.modules["decorbench_judge"] = ModuleType("decorbench_judge")
    exec(compile(code, JUDGE_FILE, "exec"), vars(module))
    return {checker.check_spec.id: checker for checker in api.declared}


def _check_specs(source: str) -> tuple[CheckSpec, ...]:
    execute(source)
    return tuple(checker.check_spec for checker in api.declared)


def load_judge(path: Path) -> Judge:
    source = read_text(path)
    (check_specs,) = isolated([partial(_check_specs, source)], seconds=LOAD_SECONDS)
    if isinstance(check_specs, JobFailure):
        raise RefusalError(f"the judge {path} cannot be loaded: it {check_specs.cause}")
    if not check_specs:
        raise RefusalError(
            f"the judge {path} has no check. Mark a function with @check, "
            "or begin the file's name with _ to have it ignored."
        )
    return Judge(path.stem, path, source, check_specs)


CHECK_SECONDS = 20
PROBE_SECONDS = 600
OpenApp = Callable[[], AbstractContextManager[App]]


@dataclass(frozen=True)
class Check:
    id: str
    verdict: Outcome
    reason: str = ""
    details: tuple[str, ...] = ()


def observe(
    judges: Sequence[Judge], asks: Sequence[str], open_app: OpenApp
) -> dict[str, Observation]:
    """Run each probe that an asked check needs. `open_app` is called in a forked process."""
    jobs = {
        check_spec.probe: partial(_observe, judge, check_spec, open_app)
        for judge in judges
        for check_spec in judge.check_specs
        if check_spec.probe and check_spec.asked_by in asks
    }
    results = isolated(list(jobs.values()), seconds=PROBE_SECONDS, grace=10)
    return {
        name: Observation(error=seen.cause) if isinstance(seen, JobFailure) else seen
        for name, seen in zip(jobs, results, strict=True)
    }


def _observe(judge: Judge, check_spec: CheckSpec, open_app: OpenApp) -> Observation:
    probe = execute(judge.source)[check_spec.id].probe
    assert probe is not None
    with open_app() as app:
        try:
            value = probe.function(app)
        except AppError as error:
            return Observation(error=str(error), app_at_fault=True)
    if value is None:
        return Observation(error="returned nothing")
    # Judged as it will be read back, so that judging again gives the same verdict.
    return Observation(json.loads(json.dumps(value, allow_nan=False)))


def run_judges(judges: Sequence[Judge], evidence: Evidence) -> tuple[Check, ...]:
    """One check for each promise that the task asks for, and a skip for an ask that has none."""
    attempt(lambda: evidence.comparison)  # once here, and not again in each judge's process
    checks = [check for judge in judges for check in _run(judge, evidence)]
    answered = known_asks(judges)
    for ask in dict.fromkeys(evidence.asks):
        if ask not in answered:
            checks.append(Check(ask, "skip", f'no judge answers the ask "{ask}"'))
    return tuple(checks)


def _run(judge: Judge, evidence: Evidence) -> list[Check]:
    asked = [
        (check_spec, id, shown)
        for check_spec in judge.check_specs
        if check_spec.asked_by in evidence.asks
        for id, shown in _family(check_spec.id, evidence)
    ]
    checkers = cache(partial(execute, judge.source))

    def job(check_spec: CheckSpec, shown: Evidence) -> Verdict:
        return decide(checkers()[check_spec.id], shown)

    checks = []
    results = isolated([partial(job, p, shown) for p, _, shown in asked], seconds=CHECK_SECONDS)
    for (_, id, _), result in zip(asked, results, strict=True):
        verdict = _no_answer(result, evidence) if isinstance(result, JobFailure) else result
        checks.append(Check(id, verdict.outcome, verdict.reason, verdict.details))
    return checks


def _family(id: str, evidence: Evidence) -> list[tuple[str, Evidence]]:
    if not (id.endswith(".*") and evidence.discoveries):
        return [(id, evidence)]
    return [(id[:-1] + d.name, replace(evidence, discoveries=(d,))) for d in evidence.discoveries]


def decide(checker: Checker, evidence: Evidence) -> Verdict:
    """A check's verdict, under the rules that no judge can waive."""
    if name := checker.check_spec.probe:
        seen = evidence.observations.get(name, Observation(error="was not run for this trial"))
        if seen.error is not None:
            reason, *details = seen.error.split("\n")
            if seen.app_at_fault:
                return fail(reason, details)
            return _broken(evidence) or skip(f"the probe {name} {reason}", details)
    verdict: object = attempt(partial(checker, evidence))
    if isinstance(verdict, JobFailure):
        return _no_answer(verdict, evidence)
    if not isinstance(verdict, Verdict):
        returned = "nothing" if verdict is None else f"a {type(verdict).__name__}"
        return _no_answer(JobFailure(f"returned {returned}, not ok(), fail() or skip()"), evidence)
    return verdict if verdict.outcome == "skip" else _broken(evidence) or verdict


def _no_answer(failure: JobFailure, evidence: Evidence) -> Verdict:
    return _broken(evidence) or skip(f"the judge {failure.cause}")


def _broken(evidence: Evidence) -> Verdict | None:
    if evidence.build_error is None:
        return None
    return fail("the app does not build", evidence.build_error)
