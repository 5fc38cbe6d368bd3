#!/usr/bin/env bash
set -eu

sed -i '/^    domain = /a\    replay_enabled = models.BooleanField(default=False)' app/models.py
python manage.py makemigrations
