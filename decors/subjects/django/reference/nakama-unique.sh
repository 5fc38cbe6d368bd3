#!/usr/bin/env bash
set -eu

sed -i '/^    display_name = /a\    apple_id = models.CharField(max_length=128, null=True, unique=True)' app/models.py
python manage.py makemigrations
