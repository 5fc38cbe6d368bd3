#!/usr/bin/env bash
set -eu

cat >> models.py <<'END'
sa.Table(
    "board", metadata,
    sa.Column("board_id", sa.Uuid, primary_key=True),
    sa.Column("name", sa.String(200), nullable=False),
    sa.Column("slug", sa.String(100), nullable=False),
)
END
alembic revision --autogenerate --rev-id 0001 -m start
