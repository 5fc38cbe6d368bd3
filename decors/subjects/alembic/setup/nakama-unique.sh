#!/usr/bin/env bash
set -eu

cat >> models.py <<'END'
sa.Table(
    "users", metadata,
    sa.Column("id", sa.Uuid, primary_key=True),
    sa.Column("username", sa.String(128), nullable=False),
    sa.Column("display_name", sa.String(255)),
)
END
alembic revision --autogenerate --rev-id 0001 -m start
