"""Words an entry of the to-do list: what happened, and apart from that, what the evidence shows."""

import re

from decorbench.errors import error_in_message
from decorbench.scoring.report import TodoEntry
from decorbench.text import clip, counted, often, some

#: What an author would call getting each feature right, and what it is counted in.
_ABILITIES = {
    "table_name": ("give a table the wanted name", "table"),
    "column_name": ("give a column the wanted name", "column"),
    "extra_column": ("leave out an unwanted column", "column"),
    "type": ("give the wanted type", "column"),
    "length": ("set the wanted length or precision", "column"),
    "nullability": ("set NOT NULL", "column"),
    "default": ("set the wanted default", "column"),
    "primary_key": ("use the wanted primary key", "table"),
    "foreign_key": ("declare the wanted foreign key", "key"),
    "unique": ("declare a unique constraint", "constraint"),
    "index": ("create an index", "index"),
    "enum": ("give an enum the wanted labels", "column"),
    "action": ("set ON DELETE and ON UPDATE", "key"),
    "check": ("declare the wanted check", "check"),
}
_WITHOUT = {
    "nullability": "leave a column nullable",
    "default": "leave out a default",
    "primary_key": "leave out a primary key",
    "unique": "leave out a unique constraint",
    "check": "leave out a check",
    "foreign_key": "leave out a foreign key",
    "index": "leave out an index",
    "action": "leave out an ON DELETE or ON UPDATE",
}
_PRICES = {
    "table_name": "renames the table",
    "column_name": "renames a column",
    "extra_column": "adds a column",
    "nullability": "gets a NOT NULL wrong",
    "type": "gets a type wrong",
    "unique": "loses a unique constraint",
    **{feature: f"loses an {feature}" for feature in ("index", "enum", "action")},
}
_FAILED_COMMANDS = {
    "rollback": "the rollback does not bring the starting schema back",
    "drift": "the subject's `drift` fails on the final app",
}
_EVIDENCE = {
    "best calls": "can be generated, with {call}",
    "changed a name": "{given} became {became}, with {call}",
    "lost rows": "{call} loses the data",
    "broke the app": "{call} exits 0, and what it wrote fails",
    "at a price": "only with {call}, which {price}",
    "no call found": "no call was found that {does} here; {tried} tried",
    "reference lacks it": "the reference does not get this from the generators",
    "done elsewhere": "exploring cannot tell why, since {call} gives what it did not find",
    "cut short": "exploring did not get far enough to tell why; see `bench explore`",
    "not explored": "a run that explores would tell why",
    "reference failed": "the reference did not run without error; mend it to learn why",
    "no reference": "a reference script would tell why",
}


def says(entry: TodoEntry) -> str:
    return f"{title(entry)} ({evidence(entry)})"


def title(entry: TodoEntry) -> str:
    return _what_happened(entry) + often(entry.trials, entry.of_trials)


def evidence(entry: TodoEntry) -> str:
    verb, _, rest = _ability(entry).partition(" ")
    price = " and ".join(_PRICES.get(f, f"loses a {f.replace('_', ' ')}") for f in entry.price)
    text = _EVIDENCE[entry.basis or "no reference"].format(
        call=_call(entry.call or ""),
        given=entry.objects[0].place if entry.objects else "",
        became=entry.became,
        price=price,
        does=f"{verb}s {rest}",
        tried=counted(entry.tried, "spelling"),
    )
    if entry.feature == "broken_app":
        error = clip(error_in_message(entry.error or ""), 200)
        return f"{_call(entry.call or '')} leads to: {error}"
    if entry.feature in _FAILED_COMMANDS and entry.basis == "no reference":
        return "a reference with no work by hand would tell why"
    if entry.basis == "best calls" and entry.price:
        return f"{text}, which {price}"
    if entry.basis == "no call found" and entry.call:
        return f"the calls that were found give another name: {_call(entry.call)}"
    if entry.losing_call and entry.basis == "best calls":
        return f"{_call(entry.losing_call)} loses it; the change {text}"
    return text


def _what_happened(entry: TodoEntry) -> str:
    if entry.feature == "broken_app":
        what = "a migration that fails" if entry.action else "an app that does not build"
        return f"writes {what}: {counted(entry.count, 'call')}"
    if entry.feature == "lost_rows":
        places = ", ".join(found.place for found in entry.objects[:3])
        more = f" and {entry.count - 3} more" if entry.count > 3 else ""
        return f"loses the data that {places}{more} should hold"
    if entry.feature in _FAILED_COMMANDS:
        return _FAILED_COMMANDS[entry.feature]
    if entry.feature == "hidden_test":
        return _of_hidden_tests(entry)
    unit = _ABILITIES[entry.feature][1]
    size = (
        f"{entry.count} indexes"
        if unit == "index" and entry.count > 1
        else counted(entry.count, unit)
    )
    if entry.follows:
        return f"{_ability(entry)}: {size}, in tables whose call broke the app"
    if entry.is_absent and entry.happened == "by_hand" and entry.made_no_call:
        return f"wrote {size} by hand, and called no generator"
    if entry.is_absent and entry.happened == "by_hand" and not entry.action:
        return f"{size} came only with work by hand"
    return f"{_ability(entry)}: {size}, {'by hand' if entry.happened == 'by_hand' else 'not done'}"


def _of_hidden_tests(entry: TodoEntry) -> str:
    """The lines are all that one trial wrote by hand. Which of them a test needs is not tried."""
    more = f" and {entry.count - 1} more" if entry.count > 1 else ""
    tests, ending = f"`{entry.objects[0].place}`{more}", "" if more else "es"
    if entry.happened != "by_hand":
        return f"{tests} do{ending} not pass"
    lines, files = sum(entry.lines_by_hand.values()), some(list(entry.lines_by_hand), 3)
    if not lines:
        return f"{tests} pass{ending} only with work that no generator did"
    if len(entry.lines_by_hand) > 1:
        wrote = f"one trial wrote {counted(lines, 'line')} in all, in {files}"
        return f"{tests} pass{ending} only with work by hand: {wrote}"
    work = f"{counted(lines, 'line')} by hand" if entry.is_absent else counted(lines, "edited line")
    work += f" in {files}" + ", or some of them" * (lines > 1)
    example = "work such as " if entry.trials > 1 else ""
    no_call = ", with no generator called" if entry.made_no_call else ""
    return f"{tests} pass{ending} only after {example}{work}{no_call}"


def _ability(entry: TodoEntry) -> str:
    if entry.action:
        return entry.action
    ability, unit = _ABILITIES.get(entry.feature, ("", ""))
    if entry.is_absent and unit:
        return f"create a {unit} of the wanted name"
    return _WITHOUT[entry.feature] if entry.is_unwanted else ability


def _call(bash: str) -> str:
    """Of a long script the last line is shown, since those before it may only prepare for it."""
    *before, last = bash.split("\n")
    if len(joined := "; ".join((*before, last))) <= 120 and not re.search("#|<<", bash):
        return f"`{joined}`"
    # Half of a word could pass for another one, as `int` does for `integer`.
    start = re.sub(r"(?<=[\s,])[^\s,]*$", "", last[:90])
    shown = f"`{start}...`" if last[90:] else f"`{last}`"
    return f"a script of {len(before) + 1} lines that ends in {shown}" if before else shown
