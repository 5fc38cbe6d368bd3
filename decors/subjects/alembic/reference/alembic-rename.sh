# An empty revision: --autogenerate would drop the column and add another.
set -eu

sed -i 's/\bmail\b/email/' models.py queries.py
alembic revision --rev-id 0002 -m email

# MySQL has to be told the column's type again.
rename() { echo "op.alter_column('customers', '$1', new_column_name='$2', existing_type=sa.String(120))"; }
sed -i "/^def upgrade/,/pass/ s/pass/$(rename mail email)/
/^def downgrade/,/pass/ s/pass/$(rename email mail)/" migrations/versions/0002_email.py
