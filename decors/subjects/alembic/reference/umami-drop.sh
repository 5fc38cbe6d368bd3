#!/usr/bin/env bash
set -eu

sed -i '/"slug"/d' models.py
alembic revision --autogenerate --rev-id 0002 -m no_slug
