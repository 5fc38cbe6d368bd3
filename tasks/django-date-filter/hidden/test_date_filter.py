import pytest

ORDERS = """
from app.models import Order
from django.db import connection

for id, status, time in [
    (1, "paid", "2024-05-31T23:59:59.999999Z"),
    (2, "open", "2024-04-30T23:59:59.999999Z"),
    (3, "open", "2024-05-01T00:00Z"),
    (4, "paid", "2024-06-01T00:00Z"),
    (5, "paid", "2024-05-15T12:00Z"),
]:
    print(Order.objects.create(id=id, status=status, placed_at=time))

# Store the rows out of order, so that only a query which sorts them gives them by id.
with connection.cursor() as database:
    database.execute("ALTER TABLE app_order RENAME TO by_id")
    database.execute("CREATE TABLE app_order AS SELECT * FROM by_id ORDER BY placed_at")
"""


@pytest.fixture(scope="module", autouse=True)
def orders(shell):
    shell(ORDERS)


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("", [1, 2, 3, 4, 5]),
        ("from=2024-05-01", [1, 3, 4, 5]),
        ("to=2024-05-31", [1, 2, 3, 5]),
        ("from=2024-05-01&to=2024-05-31", [1, 3, 5]),
        ("from=2024-05-15&to=2024-05-15", [5]),
        ("from=2024-05-01&to=2024-05-31&status=paid", [1, 5]),
        ("from=2025-01-01", []),
    ],
)
def test_both_days_are_included_whole(send, query, ids):
    status, orders = send("GET", f"/api/orders/?{query}")
    assert status == 200
    assert [order["id"] for order in orders] == ids


@pytest.mark.parametrize("query", ["from=yesterday", "to=2024-02-30", "from=2024-05-01&to=soon"])
def test_what_is_no_date_is_refused(send, query):
    assert send("GET", f"/api/orders/?{query}")[0] == 400
