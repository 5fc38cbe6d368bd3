import pytest

from decorbench.errors import InputError
from decorbench.schema.reading import read_schema


class Reader:
    """Saves SQL, or a folder of it, and reads it."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, sql):
        files = sql if isinstance(sql, dict) else {"schema.sql": sql}
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.folder if isinstance(sql, dict) else self.folder / "schema.sql"

    def __call__(self, sql, dialect="sqlite"):
        return read_schema(self.save(sql), dialect)

    def columns(self, sql, dialect="sqlite"):
        """Each table's column names, on which the recount must agree."""
        reading = self(sql, dialect)
        assert reading.disagreements == ()
        tables = reading.schema.tables.items()
        return {name: " ".join(column.name for column in table.columns) for name, table in tables}

    def refusal(self, sql, dialect="sqlite"):
        with pytest.raises(InputError) as caught:
            self(sql, dialect)
        return str(caught.value).replace(f"{self.folder}/", "")


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)
