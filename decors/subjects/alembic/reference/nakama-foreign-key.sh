#!/usr/bin/env bash
set -eu

sed -i 's/"user_id", sa.Uuid/&, sa.ForeignKey("users.id")/' models.py
alembic revision --autogenerate --rev-id 0002 -m purchase_user
