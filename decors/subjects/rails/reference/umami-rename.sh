#!/usr/bin/env bash
set -eu

bin/rails generate migration RenameSubdivision

# The generated migration is empty.
sed -i '/def change/a\    rename_column :session, :subdivision1, :region' db/migrate/*_rename_subdivision.rb
