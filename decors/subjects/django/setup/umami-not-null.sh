#!/usr/bin/env bash
set -eu

cat >> app/models.py <<'END'


class Website(models.Model):
    website_id = models.UUIDField(primary_key=True)
    name = models.CharField(max_length=100)
    domain = models.CharField(max_length=500, null=True)

    class Meta:
        db_table = "website"
END
python manage.py makemigrations app
