"""The words of a refusal: each path, and what to do about each kind of leak."""

from collections import Counter
from collections.abc import Sequence

from decorbench.decor.audit.leaks import Leak
from decorbench.decor.audit.waivers import Waiver, line_to_paste

_ROUTE = "Install from archives, or measure this on purpose with --decor=linked."
_COPY = "Remove the copies from the scaffold: an app may hold only what the archives give it."
_ADVICE = {
    "answer": "Keep the task's files out of the scaffold, the archives and any readable history.",
    "secret": "Let nothing lead to tasks/, judges/, decors/ or reports/.",
    "checkout": "Move the checkout out of the folders that the sandbox shows, such as /usr.",
    "link": _ROUTE,
    "editable": _ROUTE,
    "search path": "Take the checkout out of `env`.",
    "global": "Uninstall or unlink the copy outside the app (npm rm -g, pip uninstall).",
    "source": _COPY,
    "archive": _COPY,
    "git": _COPY,
    "unreadable": "Let the scaffold leave its files readable.",
    "shipped": "If your users really get the files that the archives ship, put this in [subject]:",
}


def refusal(leaks: Sequence[Leak], waivers: Sequence[Waiver], most_named: int | None) -> str:
    kinds = {leak.kind for leak in leaks}
    what = "the framework's sources are"
    if kinds <= {"answer", "secret"}:
        what = "the task's answer is" if "answer" in kinds else "the bench's own files are"
    named = _one_of_each_first(leaks)[:most_named]
    lines = [f"{what} reachable, so no trial was started."]
    lines += (f"  {_printable(f'{k.path}   ({k.detail})')}" for k in sorted(named, key=_place))
    if more := len(leaks) - len(named):
        lines.append(
            f"  and {more:,} more. `bench audit --all` names them all, "
            "as does decor.leaks in a refused run's report.json."
        )
    lines += dict.fromkeys(advice for kind, advice in _ADVICE.items() if kind in kinds)
    if "shipped" in kinds:
        lines.append(f"  {line_to_paste(leaks, waivers)}")
    return "\n".join(lines)


def _one_of_each_first(leaks: Sequence[Leak]) -> list[Leak]:
    """So that a thousand source maps cannot crowd out one link."""
    seen = Counter[str]()

    def rank(leak: Leak) -> int:
        seen[leak.kind] += 1
        return seen[leak.kind]

    return sorted(leaks, key=rank)


def _place(leak: Leak) -> tuple[int, str]:
    return list(_ADVICE).index(leak.kind), leak.path


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
