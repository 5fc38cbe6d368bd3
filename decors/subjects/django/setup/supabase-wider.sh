#!/usr/bin/env bash
set -eu

cat >> app/models.py <<'END'


class User(models.Model):
    id = models.UUIDField(primary_key=True)
    email = models.CharField(max_length=255, null=True)
    phone = models.CharField(max_length=15, null=True)

    class Meta:
        db_table = "users"
END
python manage.py makemigrations app
