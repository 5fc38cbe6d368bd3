#!/usr/bin/env bash
set -eu

sed -i s/subdivision1/region/ models.py
alembic revision --autogenerate --rev-id 0002 -m region

# The generated migration adds one column and drops the other, which would lose the values.
rename() { echo "    op.alter_column('session', '$1', new_column_name='$2', existing_type=sa.String(20))"; }
sed -i "/op.drop_column/d
/op.add_column.*region/c\\$(rename subdivision1 region)
/op.add_column.*subdivision1/c\\$(rename region subdivision1)" migrations/versions/0002_*.py
