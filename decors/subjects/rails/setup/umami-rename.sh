#!/usr/bin/env bash
set -eu

sed -i 's/^    config.load_defaults.*/&\n    config.active_record.pluralize_table_names = false/' \
  config/application.rb
mkdir -p db/migrate
cat > db/migrate/20250101000000_start.rb <<'END'
class Start < ActiveRecord::Migration[6.1]
  def change
    create_table :session, id: :uuid, default: nil, primary_key: :session_id do |t|
      t.uuid :website_id, null: false
      t.string :subdivision1, limit: 20
      t.string :city, limit: 50
    end
  end
end
END
cat > app/models/session.rb <<'END'
class Session < ApplicationRecord
  self.table_name = "session"
end
END
