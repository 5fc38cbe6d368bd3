#!/usr/bin/env bash
set -eu

cat >> app/models.py <<'END'


class Board(models.Model):
    board_id = models.UUIDField(primary_key=True)
    name = models.CharField(max_length=200)
    slug = models.CharField(max_length=100)

    class Meta:
        db_table = "board"
END
python manage.py makemigrations app
