#!/usr/bin/env bash
set -eu

sed -i 's/^    config.load_defaults.*/&\n    config.active_record.pluralize_table_names = false/' \
  config/application.rb
mkdir -p db/migrate
cat > db/migrate/20250101000000_start.rb <<'END'
class Start < ActiveRecord::Migration[6.1]
  def change
    create_table :board, id: :uuid, default: nil, primary_key: :board_id do |t|
      t.string :name, limit: 200, null: false
      t.string :slug, limit: 100, null: false
    end
  end
end
END
cat > app/models/board.rb <<'END'
class Board < ApplicationRecord
  self.table_name = "board"
end
END
