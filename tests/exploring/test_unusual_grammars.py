"""Generators whose grammars have the forms that published ones have."""

import re
import shlex
from dataclasses import replace

from decorbench.exploring.experiments import Outcome
from decorbench.exploring.generators import explore_generators
from decorbench.exploring.start import Sources
from decorbench.exploring.task_calls import find_task_calls
from decorbench.plan.subject import Generator
from decorbench.schema.comparison import ALL_ASKS, compare
from decorbench.schema.shape import Column, ForeignKey, Schema, Table

ID = Column("id", "integer", False, True)


class Explored:
    """`make` gives a table's parts for one column. It raises KeyError to refuse a call, and
    ValueError where the app would not build.
    """

    def __init__(self, make, example, help="", engine="postgres"):
        self.make, self.engine = make, engine
        generator = Generator("table", "forge", ("g:table",), example=f"forge g:table {example}")
        sources = Sources(generator, "forge g:table", help)
        self.learned = explore_generators([sources], self.runner, engine, has_inputs=False)
        self.exploration = self.learned.exploration
        assert self.exploration.complete
        self.found = {(one.feature, one.spelling) for one in self.exploration.found}
        self.traps = {trap.spelling: trap for trap in self.exploration.traps}

    def runner(self, experiments):
        return list(map(self.run, experiments))

    def run(self, experiment):
        tables = dict(experiment.after.tables if experiment.after else {})
        for call in experiment.calls:
            _, _, name, *items = shlex.split(call)
            try:
                parts = [Table((ID,), ("id",)), *map(self.make, items)]
            except KeyError:
                return Outcome("refused", "no")
            except ValueError:
                return Outcome("broken_app", "no", written=call)
            fields = ("columns", "primary_key", "foreign_keys", "unique", "indexes")
            tables[name] = Table(*(sum((getattr(p, f) for p in parts), ()) for f in fields))
        return Outcome("built", "", tables, repr(tables))

    def best_calls(self, **tables):
        """The explorer's calls, which must give the whole of these tables."""
        wanted, grammars = Schema("postgres", tables), self.learned.grammars
        best = find_task_calls(wanted, ALL_ASKS, grammars, self.runner, self.engine).tried[0]
        assert compare(wanted, best.built).differences == ()
        return best.calls


def with_named_arguments(item):
    found = re.fullmatch(r"(\w+)(\??):(\w+)(?:\((.*)\))?", item) or {}
    name, parts = found[1], (found[4] or "").split(",")
    given = dict(part.split("=") for part in parts if "=" in part)
    if found[3] == "ForeignKey":
        key = ForeignKey((f"{name}_id",), parts[0], ("id",))
        return Table((Column(f"{name}_id", "integer", False),), foreign_keys=(key,))
    types = {"CharField": "varchar({max_length})", "IntegerField": "integer", "UUIDField": "uuid"}
    types |= {"DecimalField": "numeric({max_digits},{decimal_places})"}
    type = (types | {"BigIntegerField": "bigint", "DateTimeField": "timestamp"})[found[3]]
    if found[3] == "DecimalField" and not {"max_digits", "decimal_places"} <= given.keys():
        raise ValueError
    type = type.format_map({"max_length": 128} | given)
    nullable = "null" in given or (found[2] and found[3] != "CharField")
    default = given.get("default")
    return Table((Column(name, type, bool(nullable), bool(default), default=default),))


def test_a_family_of_types_with_named_arguments_is_found_from_one_example():
    example = "Book 'title:CharField(max_length=100)' 'pages:IntegerField()'"
    explored = Explored(with_named_arguments, example, "Fields: fieldname[?]:fieldtype(args)")
    types = {spelling for feature, spelling in explored.found if feature == "type"}
    assert types >= {"BigIntegerField", "DateTimeField", "UUIDField"}
    columns = (
        Column("title", "varchar(40)"),
        Column("cost", "numeric(6,1)", False),
        Column("stock", "integer", False, True, default="3"),
        Column("shop_id", "integer", False),
    )
    key = ForeignKey(("shop_id",), "shop", ("id",))
    explored.best_calls(shop=Table((ID,), ("id",)), book=Table((ID, *columns), ("id",), (key,)))


def dropping(item):
    if not (found := re.fullmatch(r"(\w+):([\w-]+)", item)) or found[2] == "has-many":
        return Table(())
    if found[2] == "belongs-to":
        return Table((Column(f"{found[1]}_id", "INTEGER"),), indexes=((f"{found[1]}_id",),))
    types = {"string": "varchar(255)", "smallint": "INTEGER", "integer": "INTEGER"}
    if found[2] not in (*types, "int"):
        raise ValueError
    return Table((Column(found[1], types.get(found[2], "undefined")),))


def test_a_column_that_is_left_out_in_silence_is_a_trap_and_costs_few_calls():
    explored = Explored(dropping, "book title:string", "forge g:table a b:has-many", "sqlite")
    assert explored.traps[":required"].kind == "dropped"
    assert "has-many" not in explored.traps
    assert ("type", "int") not in explored.found
    assert explored.exploration.generators[0].calls < 60
    columns = ID, Column("pages", "integer"), Column("shop_id", "integer")
    calls = explored.best_calls(book=Table(columns, ("id",), indexes=(("shop_id",),)))
    assert calls["book"].endswith("pages:integer shop:belongs-to")


POSITIONAL_HELP = """Example: pnpm run g:table Room kind:enum:room_kinds:Bath,Bed
It also adds a `resources :rooms` line, and writes:
  add_column :rooms, :title
  - citext:
      text in any letter case
  - string:
      for example title:string:128 or title:string:128:optional
  - integer
  - integer[]
  - citext[]
  - decimal:
      needs a size, as in volume:decimal:3,2
"""


def positional(item):
    name, type, *rest = item.split(":") if ":" in item else {}[item]
    nullable = rest[-1:] == ["optional"] and bool(rest.pop())
    default = next((word[8:-1] for word in rest if word.startswith("default(")), None)
    labels = ()
    if type == "string":
        type = f"varchar({int(rest[0]) if rest else 255})"
    elif type == "decimal":
        type = f"numeric({(re.fullmatch('[0-9]+,[0-9]+', ''.join(rest[:1])) or {})[0]})"
    elif type == "enum":
        type, labels, *_ = rest
        labels = tuple(labels.split(","))
    elif type not in ("citext", "integer", "integer[]"):
        raise ValueError
    return Table((Column(name, type, nullable, bool(default), labels, default),))


def test_words_after_a_type_are_read_for_that_type_and_code_in_a_help_promises_nothing():
    explored = Explored(positional, "Book title:string", POSITIONAL_HELP)
    assert explored.found >= {("type", "citext"), ("type", "integer[]"), ("default", ":default(7)")}
    assert [name for name, trap in explored.traps.items() if trap.documented] == ["citext[]"]
    columns = (
        Column("title", "varchar(40)"),
        Column("cost", "numeric(6,1)", False),
        Column("state", "mood", False, labels=("new", "worn", "lost")),
    )
    calls = explored.best_calls(book=Table((ID, *columns), ("id",)))
    assert "state:enum:state_kind:new,worn,lost" in calls["book"]


def as_in_sql(item):
    found = re.fullmatch(r"(\w+) (text|integer)( not null)?( unique)?", item) or {}
    unique = ((found[1],),) if found[4] else ()
    return Table((Column(found[1], found[2], not found[3]),), unique=unique)


def test_a_column_may_be_written_as_in_sql():
    explored = Explored(as_in_sql, "book 'title text' 'pages integer'")
    assert explored.found >= {("nullability", "not null"), ("unique", "unique")}


def test_a_call_may_name_both_a_class_and_its_table():
    class WithClass(Explored):
        def run(self, experiment):
            calls = [re.sub(r"Blog\.[A-Z]\w+ ", "", call) for call in experiment.calls]
            if any("Blog" in call for call in calls):
                return Outcome("refused", "a class begins with a capital")
            return super().run(replace(experiment, calls=calls))

    explored = WithClass(positional, "Blog.Post posts title:string")
    calls = explored.best_calls(shop_items=Table((ID, Column("n", "integer", False)), ("id",)))
    assert calls == {"shop_items": "forge g:table Blog.ShopItems shop_items n:integer"}


def test_a_flag_with_a_value_that_is_about_tables_and_does_nothing_is_a_trap():
    help = "  --table NAME   the table's name\n  --author NAME  who wrote it"
    traps = Explored(dropping, "book title:string", help, "sqlite").traps
    assert [spelling for spelling in traps if spelling[0] == "-"] == ["--table NAME"]


def forgiving(item):
    name, _, type = item.partition(":")
    if type == "references":
        key = ForeignKey((f"{name}_id",), name, ("id",))
        return Table(
            (Column(f"{name}_id", "integer"),), foreign_keys=(key,), indexes=(key.columns,)
        )
    return Table((Column(name, {"integer": "integer", "text": "text"}.get(type, "varchar(255)")),))


def test_a_modifier_that_only_makes_a_type_unknown_is_no_finding():
    explored = Explored(forgiving, "book title:text pages:integer")
    assert {spelling for _, spelling in explored.found if not spelling.isidentifier()} == set()


def test_a_column_is_also_tried_without_the_reference_that_would_rename_it():
    explored = Explored(forgiving, "book title:text pages:integer")
    key = ForeignKey(("PortId",), "port", ("id",))
    boat = Table((ID, Column("PortId", "integer")), ("id",), (key,), indexes=(key.columns,))
    wanted = Schema("postgres", {"port": Table((ID,), ("id",)), "boat": boat})
    calls = find_task_calls(
        wanted, ALL_ASKS, explored.learned.grammars, explored.runner, "postgres"
    )
    columns = {tried.calls["boat"].split()[-1] for tried in calls.tried}
    assert columns == {"port:references", "PortId:integer"}


def in_any_case(item):
    name, type = item.split(":") if ":" in item else {}[item]
    types = {"string": "text", "datetime": "timestamp", "float": "double precision"}
    return Table((Column(name.lower(), types[type.lower()]),))


def test_a_generator_that_ignores_letter_case_has_each_type_once_and_its_renames_told():
    explored = Explored(in_any_case, "book title:string")
    types = sorted(spelling for feature, spelling in explored.found if feature == "type")
    assert types == ["datetime", "float", "string"]
    assert explored.exploration.generators[0].column_names["LimaMaple"] == "limamaple"


def test_a_decimal_that_no_type_fits_is_written_as_a_float_and_not_as_text():
    explored = Explored(in_any_case, "book title:string")
    wanted = Schema("postgres", {"book": Table((Column("cost", "numeric(6,2)"),))})
    found = find_task_calls(
        wanted, ALL_ASKS, explored.learned.grammars, explored.runner, "postgres"
    )
    assert found.tried[0].calls["book"].endswith("cost:float")


def with_commas(item):
    head, *options = item.split(",")
    name, type = head.split(":") if head.count(":") == 1 else {}[item]
    given = {key: value for key, _, value in (option.partition(":") for option in options)}
    if given.keys() - {"null", "unique", "max_length", "max_digits", "decimal_places"}:
        raise ValueError
    types = {"str": "varchar({max_length})", "int": "integer"}
    types |= {"decimal": "numeric({max_digits},{decimal_places})"}
    type = types[type].format_map(
        {"max_length": 255, "max_digits": 10, "decimal_places": 5} | given
    )
    return Table((Column(name, type, "null" in given),), unique=((name,),) * ("unique" in given))


def test_options_that_follow_a_comma_are_found_from_the_usage_line():
    usage = "forge g:table NAME [field[:type][,option[:value]]...]"
    usage += "\nOptions are `unique`, `null`, `default`, etc."
    explored = Explored(with_commas, "book title:str", usage)
    assert [name for name, trap in explored.traps.items() if trap.documented] == []
    columns = Column("title", "varchar(40)"), Column("cost", "numeric(6,1)", False)
    explored.best_calls(book=Table((ID, *columns), ("id",), unique=(("title",),)))


def with_a_table_after_the_type(item):
    name, type, *rest = item.split(":") if ":" in item else {}[item]
    if type != "ref":
        return Table((Column(name, {"string": "text"}[type], "nonull" not in rest),))
    if not rest or rest[0] not in ("author", "shop"):
        raise ValueError
    key = ForeignKey((f"{name}_id",), rest[0], ("id",))
    return Table((Column(f"{name}_id", "integer"),), foreign_keys=(key,))


def test_a_reference_is_found_in_an_example_that_has_a_modifier_after_its_table():
    example = "forge g:table post title:string owner:ref:users:nonull"
    explored = Explored(with_a_table_after_the_type, "book title:string", example)
    assert ("foreign_key", "ref:TABLE") in explored.found
    assert "ref" not in explored.traps
