import os
from datetime import date, datetime

import pytest
import queries
import sqlalchemy as sa

# A day's ids are out of order both as they are stored and by their times, in either direction.
PLACED = {
    5: datetime(2024, 2, 29, 0, 0),
    4: datetime(2024, 2, 28, 23, 59, 59, 999999),
    1: datetime(2024, 2, 29, 12, 30),
    2: datetime(2024, 3, 1, 0, 0),
    3: datetime(2024, 2, 29, 23, 59, 59, 999999),
    6: datetime(2024, 3, 29, 12, 30),
    7: datetime(2020, 2, 29, 12, 30),
}


@pytest.fixture(scope="module")
def connection():
    orders = sa.Table(
        "orders",
        sa.MetaData(),
        # SQLite would keep the rows in the order of an INTEGER key.
        sa.Column("id", sa.BigInteger, primary_key=True),
        sa.Column("placed_at", sa.DateTime, nullable=False),
    )
    with sa.create_engine(os.environ["DATABASE_URL"]).connect() as connection:
        orders.create(connection)
        connection.execute(orders.insert(), [{"id": n, "placed_at": t} for n, t in PLACED.items()])
        yield connection


def test_a_day_runs_from_its_first_moment_to_its_last(connection):
    assert queries.orders_on(connection, date(2024, 2, 29)) == [1, 3, 5]


def test_midnight_belongs_to_the_day_that_it_starts(connection):
    assert queries.orders_on(connection, date(2024, 3, 1)) == [2]


def test_a_day_with_no_order_gives_an_empty_list(connection):
    assert queries.orders_on(connection, date(2024, 12, 31)) == []
