"""A change task: the wanted schema, and the tables and rows that exist before it."""

from msgspec import structs

from decorbench.databases.registry import Dialect
from decorbench.plan.task import Start, Task
from decorbench.schema.change.rows import Loss, Rows, losses
from decorbench.schema.change.shape import Change, changing_facts, with_dropped
from decorbench.schema.comparison import Fact
from decorbench.schema.shape import Schema


class ChangeTask(Task, frozen=True, kw_only=True, tag="change"):
    change: Change

    def __post_init__(self) -> None:
        # It is derived here, so that a stored task has it too.
        structs.force_setattr(self, "wanted", with_dropped(self.wanted, self.change))

    @property
    def start(self) -> Start:
        return Start(None, self.change.setup, self.change.before, self.change.rows_before)

    @property
    def renames(self) -> bool:
        return any(self.change.renames.values())

    def facts(self, engine: Dialect) -> list[Fact]:
        return changing_facts(self.wanted, self.change.before, self.asks, engine)

    def losses_in(self, built: Schema | None, rows: Rows) -> list[Loss]:
        return list(losses(self.wanted, self.change, built, rows)) if built else []
