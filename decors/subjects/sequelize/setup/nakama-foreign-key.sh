#!/usr/bin/env bash
set -eu

cat > migrations/20250101000000-start.js <<'END'
exports.up = async (queryInterface, Sequelize) => {
  await queryInterface.createTable('users', {
    id: { type: Sequelize.UUID, primaryKey: true },
    username: { type: Sequelize.STRING(128), allowNull: false },
  });
  await queryInterface.createTable('purchase', {
    transaction_id: { type: Sequelize.STRING(512), primaryKey: true },
    product_id: { type: Sequelize.STRING(512), allowNull: false },
    user_id: { type: Sequelize.UUID },
  });
};
END
cat > models/users.js <<'END'
module.exports = (sequelize, DataTypes) => sequelize.define('User', {
  id: { type: DataTypes.UUID, primaryKey: true },
  username: { type: DataTypes.STRING(128), allowNull: false },
}, { tableName: 'users', timestamps: false });
END
cat > models/purchase.js <<'END'
module.exports = (sequelize, DataTypes) => sequelize.define('Purchase', {
  transaction_id: { type: DataTypes.STRING(512), primaryKey: true },
  product_id: { type: DataTypes.STRING(512), allowNull: false },
  user_id: { type: DataTypes.UUID },
}, { tableName: 'purchase', timestamps: false });
END
