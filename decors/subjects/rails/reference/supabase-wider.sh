#!/usr/bin/env bash
set -eu

bin/rails generate migration LengthenPhone

# The generated migration is empty.
sed -i '/def change/a\    change_column :users, :phone, :text' db/migrate/*_lengthen_phone.rb
