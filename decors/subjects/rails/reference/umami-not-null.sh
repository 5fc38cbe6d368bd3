#!/usr/bin/env bash
set -eu

bin/rails generate migration AddReplayEnabledToWebsite replay_enabled:boolean
sed -i 's/:boolean$/&, null: false, default: false/' db/migrate/*_to_website.rb
