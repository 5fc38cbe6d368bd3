#!/usr/bin/env bash
set -eu

mkdir -p db/migrate
cat > db/migrate/20250101000000_start.rb <<'END'
class Start < ActiveRecord::Migration[6.1]
  def change
    create_table :users, id: :uuid, default: nil, primary_key: :id do |t|
      t.string :email, limit: 255
      t.string :phone, limit: 15
    end
  end
end
END
cat > app/models/user.rb <<'END'
class User < ApplicationRecord
  self.table_name = "users"
end
END
