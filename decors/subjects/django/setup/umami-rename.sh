#!/usr/bin/env bash
set -eu

cat >> app/models.py <<'END'


class Session(models.Model):
    session_id = models.UUIDField(primary_key=True)
    website_id = models.UUIDField()
    subdivision1 = models.CharField(max_length=20, null=True)
    city = models.CharField(max_length=50, null=True)

    class Meta:
        db_table = "session"
END
python manage.py makemigrations app
