#!/usr/bin/env bash
set -eu

cat >> models.py <<'END'
sa.Table(
    "users", metadata,
    sa.Column("id", sa.Uuid, primary_key=True),
    sa.Column("username", sa.String(128), nullable=False),
)
sa.Table(
    "purchase", metadata,
    sa.Column("transaction_id", sa.String(512), primary_key=True),
    sa.Column("product_id", sa.String(512), nullable=False),
    sa.Column("user_id", sa.Uuid),
)
END
alembic revision --autogenerate --rev-id 0001 -m start
