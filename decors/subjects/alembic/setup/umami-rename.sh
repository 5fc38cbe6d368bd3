#!/usr/bin/env bash
set -eu

cat >> models.py <<'END'
sa.Table(
    "session", metadata,
    sa.Column("session_id", sa.Uuid, primary_key=True),
    sa.Column("website_id", sa.Uuid, nullable=False),
    sa.Column("subdivision1", sa.String(20)),
    sa.Column("city", sa.String(50)),
)
END
alembic revision --autogenerate --rev-id 0001 -m start
