#!/usr/bin/env bash
set -eu

sed -i 's/sa.String(15)/sa.Text/' models.py
alembic revision --autogenerate --rev-id 0002 -m longer_phone
