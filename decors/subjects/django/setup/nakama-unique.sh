#!/usr/bin/env bash
set -eu

cat >> app/models.py <<'END'


class User(models.Model):
    id = models.UUIDField(primary_key=True)
    username = models.CharField(max_length=128)
    display_name = models.CharField(max_length=255, null=True)

    class Meta:
        db_table = "users"
END
python manage.py makemigrations app
