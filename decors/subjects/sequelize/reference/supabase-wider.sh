#!/usr/bin/env bash
set -eu

sequelize migration:generate --name longer-phone

# The generated migration is empty.
sed -i "/async up/a\\    await queryInterface.changeColumn('users', 'phone', Sequelize.TEXT);
/async down/a\\    await queryInterface.changeColumn('users', 'phone', Sequelize.STRING(15));" migrations/*-longer-phone.js
sed -i 's/STRING(15)/TEXT/' models/users.js
