#!/usr/bin/env bash
set -eu

sed -i '/"display_name"/a\    sa.Column("apple_id", sa.String(128), unique=True),' models.py
alembic revision --autogenerate --rev-id 0002 -m apple_id
