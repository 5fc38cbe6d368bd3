#!/usr/bin/env bash
set -eu

sed -i 's/^    config.load_defaults.*/&\n    config.active_record.pluralize_table_names = false/' \
  config/application.rb
mkdir -p db/migrate
cat > db/migrate/20250101000000_start.rb <<'END'
class Start < ActiveRecord::Migration[6.1]
  def change
    create_table :users, id: :uuid, default: nil, primary_key: :id do |t|
      t.string :username, limit: 128, null: false
    end
    create_table :purchase, id: :string, limit: 512, primary_key: :transaction_id do |t|
      t.string :product_id, limit: 512, null: false
      t.uuid :user_id
    end
  end
end
END
cat > app/models/user.rb <<'END'
class User < ApplicationRecord
  self.table_name = "users"
end
END
cat > app/models/purchase.rb <<'END'
class Purchase < ApplicationRecord
  self.table_name = "purchase"
end
END
