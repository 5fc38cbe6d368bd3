"""Explores each of a subject's generators, and puts the results together."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from decorbench.databases.registry import Dialect
from decorbench.errors import error_and_ending
from decorbench.exploring.columns import ColumnSearch
from decorbench.exploring.conclusions import Conclusions
from decorbench.exploring.experiments import Experiments, Runner, SearchEndedError
from decorbench.exploring.findings import Exploration, ExploredGenerator, Obstacle, Takes, Trap
from decorbench.exploring.flags import FlagSearch
from decorbench.exploring.grammar import Grammar
from decorbench.exploring.search import find_grammar, grammar_without_columns
from decorbench.exploring.spelling import Spelling
from decorbench.exploring.start import Sources, Start, find_start
from decorbench.exploring.tried import TriedSpellings

#: The most calls that exploring makes of one generator.
MOST_CALLS = 500


@dataclass(frozen=True)
class Learned:
    exploration: Exploration
    grammars: tuple[Grammar, ...]


def explore_generators(
    generators: Sequence[Sources],
    runner: Runner,
    engine: Dialect,
    *,
    has_inputs: bool,
    say: Callable[[str], None] = lambda _: None,
) -> Learned:
    """All begin at once. After their first calls, the others wait for what the first one shows."""
    searches = [_Search(one, Experiments(runner, MOST_CALLS), engine) for one in generators]
    pool = ThreadPoolExecutor(len(searches))
    try:
        first = pool.submit(searches[0].run, None, say)
        for done in first, *[pool.submit(search.run, first, say) for search in searches[1:]]:
            done.result()
    finally:
        pool.shutdown(wait=False)  # after an interrupt, the threads end when the runner closes
    explored = [search.summary(has_inputs=has_inputs) for search in searches]
    found = (found for one in searches if one.conclusions for found in one.conclusions.found())
    exploration = Exploration(
        complete=not any(generator.obstacle for generator in explored),
        tried=sum(generator.tried for generator in explored),
        found=tuple(dict.fromkeys(found)),
        traps=tuple(dict.fromkeys(trap for search in searches for trap in search.traps)),
        generators=tuple(explored),
    )
    return Learned(exploration, tuple(search.grammar for search in searches if search.grammar))


@dataclass
class _Search:
    """The exploration of one generator. It keeps what it has shown if it is cut short."""

    sources: Sources
    experiments: Experiments
    engine: Dialect
    start: Start | None = None
    conclusions: Conclusions | None = None
    grammar: Grammar | None = None
    traps: tuple[Trap, ...] = ()
    obstacle: Obstacle | None = None

    def run(self, first: "Future[_Search] | None", say: Callable[[str], None]) -> "_Search":
        experiments, name = self.experiments, self.sources.generator.name
        try:
            start = self.start = find_start(self.sources, experiments)
            if start.form and start.type is not None:
                columns = ColumnSearch(experiments, start.form, Spelling(start.type))
                tried = TriedSpellings(self.sources, columns, start.call, self.engine)
                flags = FlagSearch(experiments, start.form, columns.base)
                self.conclusions = Conclusions(tried, flags)
                if first and (earlier := first.result().conclusions):
                    tried.follow(earlier.tried)
                    flags.in_vain = earlier.flags.idle()
                self.grammar = find_grammar(tried, flags, lambda step: say(f"  {name}: {step}"))
                self.traps = tuple(self.conclusions.traps())
            elif start.form:
                self.grammar = grammar_without_columns(start.form, experiments)
            self.obstacle = next(iter(experiments.hangs), None)
        except SearchEndedError as ended:
            self.obstacle = ended.obstacle
        return self

    def summary(self, *, has_inputs: bool) -> ExploredGenerator:
        generator, start, obstacle = self.sources.generator, self.start, self.obstacle
        takes: Takes = "unknown"
        if start:
            takes = (
                "columns" if start.type is not None else "inputs" if has_inputs else "no columns"
            )
        # A generator that reads files may refuse to run until they hold something.
        if obstacle and obstacle.kind == "refused" and has_inputs and not generator.example:
            takes, obstacle = "inputs", None
        own = self.grammar.options[0].own.columns if self.grammar else ()
        flags = self.conclusions and self.conclusions.flags
        plain = flags and flags.shape(flags.control)
        return ExploredGenerator(
            generator.name,
            has_help=bool(self.sources.help),
            takes=takes,
            tried=self.conclusions.spellings if self.conclusions else self.experiments.calls,
            calls=self.experiments.calls,
            start=start.call if start else None,
            obstacle=obstacle and replace(obstacle, output=error_and_ending(obstacle.output)),
            table_names=self.grammar.table_names if self.grammar else {},
            column_names=self.grammar.column_names if self.grammar else {},
            own_columns=tuple(column.name for column in own),
            is_nullable=not plain or plain.nullable,
        )
