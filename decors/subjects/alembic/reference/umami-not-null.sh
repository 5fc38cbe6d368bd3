#!/usr/bin/env bash
set -eu

sed -i '/"domain"/a\    sa.Column("replay_enabled", sa.Boolean, nullable=False, server_default=sa.false()),' models.py
alembic revision --autogenerate --rev-id 0002 -m replay_enabled
