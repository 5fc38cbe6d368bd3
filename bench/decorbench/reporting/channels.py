"""Labelled sentences on what a subject ships for agents: what was offered, and what was used."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from operator import not_
from statistics import fmean

from decorbench.channels.use import ChannelUse, rough_tokens
from decorbench.scoring.measures import FROM_GENERATORS, Trials
from decorbench.scoring.report import Report, TrialReport
from decorbench.scoring.sample import Sample
from decorbench.text import counted, often, percent, some

#: A trial, with what it used.
Used = Sequence[tuple[TrialReport, ChannelUse]]
#: At most so many skills, and so many tools, get a sentence of their own.
_MOST_SENTENCES = 3


def channel_notes(report: Report, trials: Trials) -> Iterator[tuple[str, str]]:
    yield from (notes := list(use_notes(report, trials)))
    chosen = dict.fromkeys(label for label, _ in notes if label in ("Skills", "MCP", "Docs"))
    commands = [f"`bench run --versus without={label.lower()}`" for label in chosen]
    if commands and not report.versus:
        how = f"For one, give this run's flags to {' or '.join(commands)}"
        yield "Experiment", f"this is no experiment, since the agent chose what to use. {how}"


def use_notes(report: Report, trials: Trials) -> Iterator[tuple[str, str]]:
    used = [(t, t.channels) for t in trials if t.channels and t.status == "judged"]
    lines = {
        "Not offered": _not_offered(report, used),
        "Guide": _guide(used),
        "Skills": _each(used, "skill", "read", lambda use: (use.skills.offered, use.skills.read)),
        "MCP": _each(used, "tool", "called", lambda use: (use.mcp.offered, use.mcp.calls)),
        "Docs": _docs(used),
    }
    return ((label, sentence) for label, sentences in lines.items() for sentence in sentences)


def _guide(used: Used) -> Iterator[str]:
    guides = [use.guide for _, use in used if use.guide.offered]
    for guide in guides[:1]:
        size = f"{guide.offered[0]} has {guide.characters:,} characters"
        size += f", or {rough_tokens(guide.characters)}"
        split = [each.sections for each in guides if each.sections is not None]
        if not split:
            yield f"{size} in every turn"
            return
        counts = Counter(name for sections in split for name in sections)
        opened = [name + often(times, len(guides)) for name, times in counts.most_common()]
        yield (
            f"{size}. It did not fit{often(len(split), len(guides))}, so the model saw its "
            f"headings, and opened {some(opened, 4, '; ') or 'no section'}"
        )


def _each(
    used: Used,
    noun: str,
    verb: str,
    names: Callable[[ChannelUse], tuple[Iterable[str], Iterable[str]]],
) -> Iterator[str]:
    """`names` returns the skills or tools that a trial was offered, and those that it used."""
    offered = dict.fromkeys(name for _, use in used for name in names(use)[0])
    counts = Counter(name for _, use in used for name in names(use)[1] if name in offered)
    ranked = [name for name, _ in counts.most_common()]
    for name in ranked[:_MOST_SENTENCES]:
        among = _among(used, [name in names(use)[1] for _, use in used])
        yield f"the {noun} `{name}` was {verb} {among}"
    if rest := ranked[_MOST_SENTENCES:]:
        yield f"also {verb}: {some(rest, 5)}"
    if unused := [f"`{name}`" for name in offered if name not in counts]:
        yield f"offered, and {verb} in 0 of {counted(len(used), 'trial')}: {some(unused, 5)}"


def _docs(used: Used) -> Iterator[str]:
    if offered := max((use.docs.offered for _, use in used), default=0):
        counts = Counter(path for _, use in used for path in use.docs.read)
        among = _among(used, [bool(use.docs.read) for _, use in used])
        files = f". Read: {some([path for path, _ in counts.most_common()], 3)}" if counts else ""
        yield f"{counted(offered, 'file')} offered, and some read {among}{files}"


def _among(used: Used, did: Sequence[bool]) -> str:
    """Say how many trials used something, and compare their share with that of the others."""
    those, others = (
        Sample.of(FROM_GENERATORS, compress((trial for trial, _ in used), chosen))
        for chosen in (did, map(not_, did))
    )
    sentence = f"in {sum(did)} of {counted(len(did), 'trial')}"
    if those.shares and others.shares:
        own, other = (percent(fmean(s.shares), 1) + s.mark for s in (those, others))
        sentence += f"; those got {own} from the generators, and the others {other}"
    return sentence


def _not_offered(report: Report, used: Used) -> Iterator[str]:
    """An agent with no model is never offered the guide, so that is not mentioned."""
    channels: dict[str, dict[str, None]] = {}
    for _, use in used:
        for channel, reasons in use.not_offered.items():
            for reason in reasons if report.agent.model or channel != "guide" else ():
                channels.setdefault(" ".join(reason.split())[:300], {})[channel] = None
    yield from (f"{', '.join(names)}: {reason}" for reason, names in list(channels.items())[:5])
