#!/usr/bin/env bash
set -eu

cat > migrations/20250101000000-start.js <<'END'
exports.up = async (queryInterface, Sequelize) => {
  await queryInterface.createTable('session', {
    session_id: { type: Sequelize.UUID, primaryKey: true },
    website_id: { type: Sequelize.UUID, allowNull: false },
    subdivision1: { type: Sequelize.STRING(20) },
    city: { type: Sequelize.STRING(50) },
  });
};
END
cat > models/session.js <<'END'
module.exports = (sequelize, DataTypes) => sequelize.define('Session', {
  session_id: { type: DataTypes.UUID, primaryKey: true },
  website_id: { type: DataTypes.UUID, allowNull: false },
  subdivision1: { type: DataTypes.STRING(20) },
  city: { type: DataTypes.STRING(50) },
}, { tableName: 'session', timestamps: false });
END
