#!/usr/bin/env bash
set -eu

sed -i s/subdivision1/region/ app/models.py
# It asks whether the field was renamed.
echo y | python manage.py makemigrations
