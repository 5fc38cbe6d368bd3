#!/usr/bin/env bash
set -eu

sequelize migration:generate --name apple-id

# The generated migration is empty.
sed -i "/async up/a\\    await queryInterface.addColumn('users', 'apple_id', { type: Sequelize.STRING(128), unique: true });
/async down/a\\    await queryInterface.removeColumn('users', 'apple_id');" migrations/*-apple-id.js
sed -i '/^  display_name:/a\  apple_id: { type: DataTypes.STRING(128), unique: true },' models/users.js
