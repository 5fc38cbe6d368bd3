#!/usr/bin/env bash
set -eu

cat >> models.py <<'END'
sa.Table(
    "website", metadata,
    sa.Column("website_id", sa.Uuid, primary_key=True),
    sa.Column("name", sa.String(100), nullable=False),
    sa.Column("domain", sa.String(500)),
)
END
alembic revision --autogenerate --rev-id 0001 -m start
