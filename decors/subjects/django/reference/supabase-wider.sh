#!/usr/bin/env bash
set -eu

sed -i 's/CharField(max_length=15, /TextField(/' app/models.py
python manage.py makemigrations
