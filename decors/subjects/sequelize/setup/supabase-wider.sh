#!/usr/bin/env bash
set -eu

cat > migrations/20250101000000-start.js <<'END'
exports.up = async (queryInterface, Sequelize) => {
  await queryInterface.createTable('users', {
    id: { type: Sequelize.UUID, primaryKey: true },
    email: { type: Sequelize.STRING(255) },
    phone: { type: Sequelize.STRING(15) },
  });
};
END
cat > models/users.js <<'END'
module.exports = (sequelize, DataTypes) => sequelize.define('User', {
  id: { type: DataTypes.UUID, primaryKey: true },
  email: { type: DataTypes.STRING(255) },
  phone: { type: DataTypes.STRING(15) },
}, { tableName: 'users', timestamps: false });
END
