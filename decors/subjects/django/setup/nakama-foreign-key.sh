#!/usr/bin/env bash
set -eu

cat >> app/models.py <<'END'


class User(models.Model):
    id = models.UUIDField(primary_key=True)
    username = models.CharField(max_length=128)

    class Meta:
        db_table = "users"


class Purchase(models.Model):
    transaction_id = models.CharField(max_length=512, primary_key=True)
    product_id = models.CharField(max_length=512)
    user_id = models.UUIDField(null=True)

    class Meta:
        db_table = "purchase"
END
python manage.py makemigrations app
