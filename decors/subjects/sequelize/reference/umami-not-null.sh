#!/usr/bin/env bash
set -eu

sequelize migration:generate --name replay-enabled

# The generated migration is empty.
sed -i "/async up/a\\    await queryInterface.addColumn('website', 'replay_enabled', { type: Sequelize.BOOLEAN, allowNull: false, defaultValue: false });
/async down/a\\    await queryInterface.removeColumn('website', 'replay_enabled');" migrations/*-replay-enabled.js
sed -i '/^  domain:/a\  replay_enabled: { type: DataTypes.BOOLEAN, allowNull: false, defaultValue: false },' \
  models/website.js
