#!/usr/bin/env bash
set -eu

cat > migrations/20250101000000-start.js <<'END'
exports.up = async (queryInterface, Sequelize) => {
  await queryInterface.createTable('website', {
    website_id: { type: Sequelize.UUID, primaryKey: true },
    name: { type: Sequelize.STRING(100), allowNull: false },
    domain: { type: Sequelize.STRING(500) },
  });
};
END
cat > models/website.js <<'END'
module.exports = (sequelize, DataTypes) => sequelize.define('Website', {
  website_id: { type: DataTypes.UUID, primaryKey: true },
  name: { type: DataTypes.STRING(100), allowNull: false },
  domain: { type: DataTypes.STRING(500) },
}, { tableName: 'website', timestamps: false });
END
