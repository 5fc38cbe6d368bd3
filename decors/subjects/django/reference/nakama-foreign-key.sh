#!/usr/bin/env bash
set -eu

# The field keeps its name, or the migration would drop its column and add another.
sed -i 's/user_id = .*/user_id = models.ForeignKey(User, models.DO_NOTHING, null=True, db_column="user_id")/' \
  app/models.py
python manage.py makemigrations
