#!/usr/bin/env bash
set -eu

sequelize migration:generate --name no-slug

# The generated migration is empty.
sed -i "/async up/a\\    await queryInterface.removeColumn('board', 'slug');
/async down/a\\    await queryInterface.addColumn('board', 'slug', Sequelize.STRING(100));" migrations/*-no-slug.js
sed -i '/^  slug:/d' models/board.js
