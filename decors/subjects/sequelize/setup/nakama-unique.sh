#!/usr/bin/env bash
set -eu

cat > migrations/20250101000000-start.js <<'END'
exports.up = async (queryInterface, Sequelize) => {
  await queryInterface.createTable('users', {
    id: { type: Sequelize.UUID, primaryKey: true },
    username: { type: Sequelize.STRING(128), allowNull: false },
    display_name: { type: Sequelize.STRING(255) },
  });
};
END
cat > models/users.js <<'END'
module.exports = (sequelize, DataTypes) => sequelize.define('User', {
  id: { type: DataTypes.UUID, primaryKey: true },
  username: { type: DataTypes.STRING(128), allowNull: false },
  display_name: { type: DataTypes.STRING(255) },
}, { tableName: 'users', timestamps: false });
END
