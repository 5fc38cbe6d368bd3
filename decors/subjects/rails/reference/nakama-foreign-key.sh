#!/usr/bin/env bash
set -eu

# `user:references` would add the column, which is there already.
bin/rails generate migration LinkPurchaseUser

# The generated migration is empty.
sed -i '/def change/a\    add_foreign_key :purchase, :users, column: :user_id' db/migrate/*_link_purchase_user.rb
