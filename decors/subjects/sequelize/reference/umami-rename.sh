#!/usr/bin/env bash
set -eu

sequelize migration:generate --name region

# The generated migration is empty.
sed -i "/async up/a\\    await queryInterface.renameColumn('session', 'subdivision1', 'region');
/async down/a\\    await queryInterface.renameColumn('session', 'region', 'subdivision1');" migrations/*-region.js
sed -i s/subdivision1/region/ models/session.js
