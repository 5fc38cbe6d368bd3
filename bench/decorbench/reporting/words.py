"""The sentences and figures that every format shares, so that all of them say the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from decorbench.errors import Exit
from decorbench.judging.judges import Check
from decorbench.judging.proof import Proof
from decorbench.scoring.report import (
    DecorStatement,
    FeatureResult,
    Report,
    TaskProof,
    TaskStatement,
    TrialReport,
)
from decorbench.text import counted, often, percent, some, spread

_GUIDES = {
    "framework": "with the framework's guide",
    "bench": "with a guide that is the bench's own, not the framework's",
    "scaffold": "with the guide that its scaffold writes",
    "left out": "with its guide left out",
    "none": "which has no guide",
}

LABELS = {
    "from_generators": "From generators",
    "first_run_success": "First-run success",
    "hidden_failures": "Hidden failures",
    "regressions": "Regressions",
    "calls": "Generator calls",
    "manual": "Manual work",
    "right_name": "Right name",
}

_EXITS = {
    Exit.COMPLETE: ("Complete", "the measure is whole, and failed checks are its findings"),
    Exit.GATE_FAILED: ("Gate failed", "a regression, or a threshold that was not met"),
    Exit.INCOMPLETE: ("Incomplete", "something was skipped, not judgeable or left undecided"),
    Exit.REFUSED: ("Refused", "no agent ran"),
}


@dataclass(frozen=True)
class Numbers:
    """The numbers of some judged trials, as they are to be read. The other kind's are empty."""

    calls: str
    manual: str
    right_name: str = ""
    first_run_success: str = ""
    hidden_failures: str = ""
    regressions: str = ""
    from_generators: str = ""

    def rows(self) -> list[tuple[str, str]]:
        texts = ((label, getattr(self, field)) for field, label in LABELS.items())
        return [(label, text) for label, text in texts if text]


def exit_line(report: Report) -> str:
    name, meaning = _EXITS[report.exit]
    cause = report.cause.splitlines()[0] if report.cause else f"{meaning}."
    return f"{name} (exit {report.exit:d}): {cause}"


def decor_headline(decor: DecorStatement) -> str:
    if decor.sources_reachable is None:
        return f"{decor.name}, not audited"
    if decor.checkout_readable:
        return f"{decor.name}: the checkout IS READABLE, on purpose. No user has this setting"
    if decor.sources_reachable:
        return f"{decor.name}: the subject's sources or the task's answer ARE REACHABLE"
    return f"{decor.name}: checkout out of reach, audited from inside the sandbox"


def decor_details(decor: DecorStatement) -> Iterator[str]:
    for archive in decor.archives:
        yield f"{archive.file}  sha256 {archive.sha256[:12]}"
    if decor.checkout and decor.checkout.commit:
        edits = ", with uncommitted edits" if decor.checkout.dirty else ""
        yield f"packed from commit {decor.checkout.commit[:12]}{edits}"
    if decor.shipped_sources:
        yield f"the archives ship {counted(decor.shipped_sources, 'source file')} to every user"
    for waiver in decor.waivers:
        yield f"waived: {waiver.glob} ({counted(waiver.files, 'file')})"


def subject_line(report: Report) -> str:
    return f"{report.subject.name}, {_GUIDES[report.subject.guide]}"


def agent_line(report: Report) -> str:
    agent = report.agent
    workflow = "" if report.workflow == "direct" else f"; workflow {report.workflow}"
    if agent.scripted:
        return f"{agent.agent} (scripted: no model){workflow}"
    return ", ".join(filter(None, (agent.agent, agent.model))) + workflow


def proof_line(proof: Proof) -> str:
    line = (
        f"{proof.judge}, proven: caught {proof.faults_killed} of {proof.faults} planted faults "
        f"and {proof.mutants_killed} of {proof.mutants} code mutants"
    )
    return line + (f" ({proof.equivalent_mutants} equivalent)" if proof.equivalent_mutants else "")


def task_proof_line(proof: TaskProof) -> str:
    failing = f"{proof.failing_untouched} of {counted(len(proof.tests), 'hidden test')} failed"
    if proof.passes_on_reference:
        return f"{proof.task}, proven: {failing} on the untouched app, and none on its reference"
    return f"{proof.task}: {failing} on the untouched app; no reference shows that they can pass"


def trials_line(trials: Sequence[TrialReport], *, scripted: bool) -> str:
    judged = [trial for trial in trials if trial.status == "judged"]
    line = f"{counted(len(judged), 'trial')} judged, {sum(t.finished for t in judged)} finished"
    if right := sum(trial.passed_what_ran and not trial.finished for trial in judged):
        line = line.removesuffix(", 0 finished")
        line += f", {right} passed every check that could run"
    if len(judged) < len(trials):
        line += f", {len(trials) - len(judged)} not judgeable"
    if len(judged) == 1:
        return f"{line}. One trial is an anecdote{'.' if scripted else ': add --trials 10.'}"
    return f"{line}. Medians, with their ranges." if judged else f"{line}."


def numbers(trials: Sequence[TrialReport]) -> Numbers | None:
    calls = [trial.generator_calls for trial in trials if trial.generator_calls]
    names = [trial.right_name for trial in trials if trial.right_name]
    features = [trial.feature for trial in trials if trial.feature]
    if not calls or not (names or features):
        return None
    kinds = {"ok": "good", "empty": "wrote nothing", "failed": "failed", "help": "for help"}
    made = ", ".join(f"{spread([getattr(c, k) for c in calls])} {w}" for k, w in kinds.items())
    if features:
        return Numbers(made, _manual(trials), "", *_feature_numbers(features))
    right_name = (
        f"{spread([n.tables for n in names])} of {counted(names[0].of_tables, 'table')}, "
        f"{spread([n.columns for n in names])} of {counted(names[0].of_columns, 'column')}"
    )
    return Numbers(made, _manual(trials), right_name, from_generators=_from_generators(trials))


def _from_generators(trials: Sequence[TrialReport]) -> str:
    judged = [trial for trial in trials if trial.status == "judged"]
    shares = [trial.from_generators for trial in judged if trial.from_generators]
    if not shares:
        is_stored = not any(trial.gaps_unknown for trial in judged)
        return "unknown: the stored evidence cannot give it" if is_stored else "unknown"
    facts, of_facts = [share.facts for share in shares], shares[0].of_facts
    text = f"{spread(facts)} of {counted(of_facts, 'fact')}"
    text += f", {percent(median(facts), of_facts)}" if of_facts else ""
    unknown = len(judged) - len(shares)
    return f"{text}; unknown{often(unknown, len(judged))}" if unknown else text


def _feature_numbers(results: Sequence[FeatureResult]) -> tuple[str, str, str]:
    successes = sum(result.first_run_success for result in results)
    tests = counted(spread([result.hidden_tests for result in results]), "hidden test")
    if earlier := results[0].earlier_tests:
        broken = spread([result.regressions or 0 for result in results])
        regressions = f"{broken} of {counted(earlier, 'earlier test')}"
    elif earlier is None:
        regressions = "not measured: there is no working `test` command"
    else:
        regressions = "not measured: the starting app has no passing test"
    return (
        f"{successes} of {counted(len(results), 'trial')}",
        f"{spread([result.hidden_failures for result in results])} of {tests}",
        regressions,
    )


def renamed_tables(trials: Sequence[TrialReport]) -> list[str]:
    renamed = (trial.right_name.renamed_tables for trial in trials if trial.right_name)
    return list(dict.fromkeys(f"{a} as {b}" for pairs in renamed for a, b in pairs.items()))


def source_lines(trials: Sequence[TrialReport]) -> Iterator[str]:
    """What the agent took from the subject's sources."""
    if named := [trial.sources.named for trial in trials if trial.sources.named]:
        files = list(dict.fromkeys(file for found in named for file in found))
        when = often(len(named), len(trials))
        yield f"{counted(len(files), 'source file')} named{when}: {some(files, 3)}"
    if copied := [trial.sources.copied for trial in trials if trial.sources.copied]:
        lines = counted(spread([sum(copy.lines for copy in found) for found in copied]), "line")
        routes = list(dict.fromkeys(f"{c.source} to {c.path}" for found in copied for c in found))
        yield f"{lines} copied{often(len(copied), len(trials))}: {some(routes, 2)}"


def checks_by_id(trials: Sequence[TrialReport], verdict: str) -> dict[str, list[Check]]:
    found = defaultdict(list)
    for trial in trials:
        for check in trial.checks:
            if check.verdict == verdict:
                found[check.id].append(check)
    return found


def disagreements(task: TaskStatement, trials: Sequence[TrialReport]) -> list[str]:
    wanted = (f"the wanted table {d.table} {d.detail}" for d in task.disagreements)
    built = (f"the built table {d.table} {d.detail}" for t in trials for d in t.disagreements)
    return list(dict.fromkeys((*wanted, *built)))


def changed_verdicts(earlier: Report, later: Report) -> Iterator[str]:
    before, after = (
        {(t.task, t.number, c.id): c.verdict for t in report.trials for c in t.checks}
        for report in (earlier, later)
    )
    for key in before | after:
        if (was := before.get(key, "not run")) != (now := after.get(key, "not run")):
            yield "{}, trial {}: {}".format(*key) + f" was {was}, and is now {now}."


def _manual(trials: Sequence[TrialReport]) -> str:
    """Giving up must never look cheap: unfinished work is a lower bound, and is never mixed in."""
    finished = [trial.manual for trial in trials if trial.manual and trial.passed_what_ran]
    every = [trial.manual for trial in trials if trial.manual]
    shown = finished or every
    text = (
        f"{counted(spread([m.corrections for m in shown]), 'correction')}, "
        f"{counted(spread([m.lines for m in shown]), 'line')}"
    )
    if len(shown) == 1 and shown[0].lines:
        text += f" ({shown[0].corrected_lines} in generated files)"
    if any(m.input_lines for m in shown):
        text += f", beside {counted(spread([m.input_lines for m in shown]), 'line')} of inputs"
    if not finished:
        return f"UNFINISHED: at least {text}"
    if any(trial.manual_is_lower_bound for trial in trials if trial.passed_what_ran):
        text = f"at least {text}"
    return text if len(finished) == len(every) else f"{text}, in the {len(finished)} that finished"
