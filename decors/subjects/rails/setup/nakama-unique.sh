#!/usr/bin/env bash
set -eu

mkdir -p db/migrate
cat > db/migrate/20250101000000_start.rb <<'END'
class Start < ActiveRecord::Migration[6.1]
  def change
    create_table :users, id: :uuid, default: nil, primary_key: :id do |t|
      t.string :username, limit: 128, null: false
      t.string :display_name, limit: 255
    end
  end
end
END
cat > app/models/user.rb <<'END'
class User < ApplicationRecord
  self.table_name = "users"
end
END
