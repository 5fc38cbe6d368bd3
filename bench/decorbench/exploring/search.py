"""Explores one generator from a call that works, stage by stage, and gives its grammar."""

from collections.abc import Callable

from decorbench.exploring.columns import PARENT, ColumnShape
from decorbench.exploring.experiments import Experiments
from decorbench.exploring.flags import FlagSearch
from decorbench.exploring.grammar import TABLE_STYLES, Grammar, Modifier, TableOption
from decorbench.exploring.modifier_search import find_modifiers, find_pairs
from decorbench.exploring.spelling import CallForm, Spelling
from decorbench.exploring.tried import TriedSpellings
from decorbench.exploring.type_search import find_actions, find_references, find_sizes, find_types


def find_grammar(tried: TriedSpellings, flags: FlagSearch, say: Callable[[str], None]) -> Grammar:
    say("step 1 of 4, types")
    find_types(tried)
    say("step 2 of 4, modifiers")
    find_modifiers(tried)
    _try_other_links(tried)
    say("step 3 of 4, flags")
    _find_flags(tried, flags)
    say("step 4 of 4, foreign keys")
    tried.columns.make_parent(parent_columns := _parent_columns(tried, flags))
    find_references(tried)
    find_actions(tried)
    types: dict[ColumnShape, Spelling] = {}
    # An enum that is named after its column comes first, since a call can have several of those.
    for type, shape in sorted(tried.working_types().items(), key=lambda t: "${" not in t[0].type):
        # In `int:default=5`, what was tried as a size is a value. A modifier gives that.
        has_value = "$size" in type.type and (shape.has_default or shape.is_checked)
        if shape.keeps_its_name and type.name in ("", PARENT) and (shape.labels or not has_value):
            types.setdefault(shape, type)
    modifiers: dict[str, Modifier] = {}
    # Of two modifiers with one effect, that which worked on the first type suits more types.
    for effect in sorted(tried.effects(), key=lambda m: tried.modifiers[m.spelling].index(m.type)):
        if "type" in effect.changes:
            types.setdefault(effect.shape, effect.type + effect.spelling)
        else:
            modifiers.setdefault(repr(effect.changes), effect)
    naming = next(iter(flags.naming()), ())
    return Grammar(
        tried.columns.form,
        options=tuple(flags.options()),
        table_names=flags.table_names(naming),
        naming_flags=naming,
        types=tuple((type, shape) for shape, type in types.items()),
        modifiers=tuple(modifiers.values()),
        pairs=tuple(find_pairs(tried, list(modifiers.values()))),
        column_names=flags.column_names,
        parent_columns=parent_columns,
    )


def grammar_without_columns(form: CallForm, experiments: Experiments) -> Grammar | None:
    """Of a generator that makes a table from its name alone."""
    outcomes = experiments.run_each(form.call(name, {}) for name in TABLE_STYLES)
    made = {
        given: (built, table)
        for given, outcome in zip(TABLE_STYLES, outcomes, strict=True)
        for built, table in outcome.tables.items()
    }
    options = tuple(TableOption((), table) for _, table in made.values())[:1]
    names = {given: built for given, (built, _) in made.items()}
    return Grammar(form, options, names) if made else None


def _try_other_links(tried: TriedSpellings) -> None:
    """Where no word after a type did anything, another mark may have to come before it."""

    def link_works() -> bool:
        return any(effect.spelling.end for effect in tried.effects())

    usual = tried.link
    for link in () if link_works() else tried.other_links():
        tried.link = link
        find_modifiers(tried)
        if link_works():
            find_sizes(tried)
            return
    tried.link = usual


def _find_flags(tried: TriedSpellings, flags: FlagSearch) -> None:
    sources = tried.sources
    # A guide also speaks of other commands, so only the generator's own calls in it are read.
    text = "\n".join((sources.help, *filter(sources.calls_it, sources.guide.split("\n"))))
    key_types = (*tried.of_family("uuid")[:1], *tried.of_family("integer")[:1])
    flags.try_all(tried.read(text).flags, tuple(type.type for type in key_types))
    for words, outcome in flags.built():
        if "$name" in words and flags.shape(outcome) != flags.shape(flags.control):
            tried.columns.form = flags.form_for_several(words, tried.columns.form)
            tried.try_modifiers([Spelling(flags=words)], on=[tried.base])


def _parent_columns(tried: TriedSpellings, flags: FlagSearch) -> dict[str, Spelling]:
    """A foreign key needs a key to point at. Most generators add one by themselves."""
    keys = [tried.usual_types()[-1] + m.spelling for m in tried.effects() if m.shape.is_key]
    keys += (type for type, shape in tried.working_types().items() if shape.is_key)
    has_own_key = flags.table(flags.control)[1].primary_key
    return {"id": keys[0]} if keys and not has_own_key else {"label": tried.base}
