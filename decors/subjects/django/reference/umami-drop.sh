#!/usr/bin/env bash
set -eu

sed -i '/^    slug = /d' app/models.py
python manage.py makemigrations
