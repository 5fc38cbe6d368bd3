"""Proves that a judge accepts what is right and rejects what is wrong, before a run uses it."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

from decorbench import records
from decorbench.cache import Entry
from decorbench.document import Document, read_text
from decorbench.errors import RefusalError
from decorbench.judging.api import Checker
from decorbench.judging.isolation import JobFailure, isolated
from decorbench.judging.judges import CHECK_SECONDS, Judge, decide, execute
from decorbench.judging.mutation import Mutant, mutants
from decorbench.judging.samples import EQUIVALENTS, ProofCase, read_cases
from decorbench.log import timed
from decorbench.paths import engine_digest

_MAX_SHOWN = 12


@dataclass(frozen=True)
class Survivor:
    """A change to the judge's code that no sample noticed."""

    line: int
    change: str


@dataclass(frozen=True)
class Proof:
    judge: str
    digest: str
    samples: int
    #: The number of changes to the evidence that rightly changed no verdict.
    harmless_changes: int
    faults_killed: int
    faults: int
    mutants_killed: int
    #: All mutants: those killed, those listed as equivalent, and the survivors.
    mutants: int
    equivalent_mutants: int
    survivors: tuple[Survivor, ...]


@dataclass(frozen=True)
class _Equivalent:
    change: str
    reason: str


@dataclass(frozen=True)
class _Equivalents:
    version: int = 1
    mutants: tuple[_Equivalent, ...] = ()


def require_proofs(judges: Sequence[Judge]) -> tuple[Proof, ...]:
    return tuple(require_proof(judge) for judge in judges)


def require_proof(judge: Judge) -> Proof:
    """The judge's proof, cached. Raises RefusalError if any case gets the wrong verdict."""
    samples = {path.name: read_text(path) for path in judge.samples.glob("[!.]*.toml")}
    digest = records.digest(judge.name, judge.source, samples, engine_digest(), sys.version)

    def prove() -> Proof:
        with timed(f"proving the judge {judge.name}"):
            return _prove(judge, digest)

    return Entry("proofs", judge.name, digest).record(Proof, prove)


def _prove(judge: Judge, digest: str) -> Proof:
    cases, equivalent = read_cases(judge), _equivalents(judge)
    _require_pass_and_fail_samples(judge, cases)
    started = time.monotonic()
    _require_right_verdicts(judge, cases)
    # A mutant that never ends counts as killed, so the limit must allow for a busy machine.
    time_limit = 2 + 10 * (time.monotonic() - started)

    all_mutants = mutants(judge.source)
    jobs = [partial(_survives, mutant, cases) for mutant in all_mutants]
    results = zip(all_mutants, isolated(jobs, seconds=time_limit), strict=True)
    alive = [
        Survivor(mutant.line, mutant.change) for mutant, survived in results if survived is True
    ]
    survivors = tuple(mutant for mutant in alive if mutant.change not in equivalent)
    kinds = [case.kind for case in cases]
    return Proof(
        judge=judge.name,
        digest=digest,
        samples=kinds.count("sample"),
        harmless_changes=kinds.count("harmless"),
        faults_killed=kinds.count("fault"),  # a missed fault has raised RefusalError above
        faults=kinds.count("fault"),
        mutants_killed=len(all_mutants) - len(alive),
        mutants=len(all_mutants),
        equivalent_mutants=len(alive) - len(survivors),
        survivors=survivors,
    )


def _require_pass_and_fail_samples(judge: Judge, cases: Sequence[ProofCase]) -> None:
    # The engine fails a broken app by itself, so such a sample says nothing about the judge.
    own = [case for case in cases if case.evidence.build_error is None]
    lacking = [
        f"  {spec.id} has no sample that it {verb}"
        for spec in judge.check_specs
        for outcome, verb in (("pass", "passes"), ("fail", "fails"))
        if not any(case.expected.get(spec.id) == (outcome,) for case in own)
    ]
    if lacking:
        raise _unproven(judge, lacking, f"Write them as TOML files in {judge.samples}.")


def _require_right_verdicts(judge: Judge, cases: Sequence[ProofCase]) -> None:
    checkers = cache(partial(execute, judge.source))

    def job(case: ProofCase) -> list[str]:
        return list(_wrong_verdicts(checkers(), case))

    wrong: list[str] = []
    results = isolated([partial(job, case) for case in cases], seconds=CHECK_SECONDS)
    for case, result in zip(cases, results, strict=True):
        if isinstance(result, JobFailure):
            raise _unproven(judge, [f"  {case.name}: it {result.cause}"], f"Fix {judge.path}.")
        wrong += [f"  {case.name}: {verdict}" for verdict in result]
    if wrong:
        raise _unproven(judge, wrong, f"Fix {judge.path}, or its samples.")


def _wrong_verdicts(checkers: Mapping[str, Checker], case: ProofCase) -> Iterator[str]:
    for id, allowed in case.expected.items():
        verdict = decide(checkers[id], case.evidence)
        if verdict.outcome not in allowed:
            reason = f" ({verdict.reason})" if verdict.reason else ""
            yield f"{id} must {allowed[0]}, and gave {verdict.outcome}{reason}"


def _survives(mutant: Mutant, cases: Sequence[ProofCase]) -> bool:
    checkers = execute(mutant.tree())
    return not any(any(_wrong_verdicts(checkers, case)) for case in cases)


def _equivalents(judge: Judge) -> set[str]:
    if not (judge.samples / EQUIVALENTS).exists():
        return set()
    document = Document.open(judge.samples / EQUIVALENTS)
    listed = document.parse(_Equivalents).mutants
    for number, mutant in enumerate(listed):
        if not mutant.reason.strip():
            raise document.error(("mutants", number, "reason"), "say why no sample can notice it.")
    return {mutant.change for mutant in listed}


def _unproven(judge: Judge, faults: list[str], next_step: str) -> RefusalError:
    more = [f"  and {len(faults) - _MAX_SHOWN} more"] if faults[_MAX_SHOWN:] else []
    heading = f'the judge "{judge.name}" failed its proof, so its verdicts cannot be trusted.'
    return RefusalError("\n".join((heading, *faults[:_MAX_SHOWN], *more, next_step)))
