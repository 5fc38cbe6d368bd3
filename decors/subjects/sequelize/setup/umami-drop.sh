#!/usr/bin/env bash
set -eu

cat > migrations/20250101000000-start.js <<'END'
exports.up = async (queryInterface, Sequelize) => {
  await queryInterface.createTable('board', {
    board_id: { type: Sequelize.UUID, primaryKey: true },
    name: { type: Sequelize.STRING(200), allowNull: false },
    slug: { type: Sequelize.STRING(100), allowNull: false },
  });
};
END
cat > models/board.js <<'END'
module.exports = (sequelize, DataTypes) => sequelize.define('Board', {
  board_id: { type: DataTypes.UUID, primaryKey: true },
  name: { type: DataTypes.STRING(200), allowNull: false },
  slug: { type: DataTypes.STRING(100), allowNull: false },
}, { tableName: 'board', timestamps: false });
END
