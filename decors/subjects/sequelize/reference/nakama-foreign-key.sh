#!/usr/bin/env bash
set -eu

sequelize migration:generate --name purchase-user

# The generated migration is empty.
sed -i "/async up/a\\    await queryInterface.addConstraint('purchase', { name: 'purchase_user', type: 'foreign key', fields: ['user_id'], references: { table: 'users', field: 'id' } });
/async down/a\\    await queryInterface.removeConstraint('purchase', 'purchase_user');" migrations/*-purchase-user.js
