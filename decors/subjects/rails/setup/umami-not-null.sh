#!/usr/bin/env bash
set -eu

sed -i 's/^    config.load_defaults.*/&\n    config.active_record.pluralize_table_names = false/' \
  config/application.rb
mkdir -p db/migrate
cat > db/migrate/20250101000000_start.rb <<'END'
class Start < ActiveRecord::Migration[6.1]
  def change
    create_table :website, id: :uuid, default: nil, primary_key: :website_id do |t|
      t.string :name, limit: 100, null: false
      t.string :domain, limit: 500
    end
  end
end
END
cat > app/models/website.rb <<'END'
class Website < ApplicationRecord
  self.table_name = "website"
end
END
