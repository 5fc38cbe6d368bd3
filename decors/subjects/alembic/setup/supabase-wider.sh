#!/usr/bin/env bash
set -eu

cat >> models.py <<'END'
sa.Table(
    "users", metadata,
    sa.Column("id", sa.Uuid, primary_key=True),
    sa.Column("email", sa.String(255)),
    sa.Column("phone", sa.String(15)),
)
END
alembic revision --autogenerate --rev-id 0001 -m start
