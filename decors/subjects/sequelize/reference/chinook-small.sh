#!/usr/bin/env bash
# One generator call for each table, then by hand what the generator has no flag for.
set -eu

# Migrations run in the order of their names, which start with the time to the second. Each pause
# puts the tables after it behind those that they refer to.
sequelize model:generate --name Artist --attributes ArtistId:integer,Name:string
sleep 1
sequelize model:generate --name Album --attributes AlbumId:integer,Title:string,ArtistId:integer
sleep 1
sequelize model:generate --name Track --attributes \
TrackId:integer,Name:string,AlbumId:integer,MediaTypeId:integer,GenreId:integer,Composer:string,\
Milliseconds:integer,Bytes:integer,UnitPrice:decimal

# Said once for all the models: a table has the name of its model, and no timestamps.
sed -i 's/"DATABASE_URL"/&, "define": {"freezeTableName": true, "timestamps": false}/' \
  config/config.json

# table NAME MIGRATION: take the plural off the table's name. The lines after it edit this table.
table() {
  name=$1 model=models/${1,,}.js migration=$(echo migrations/*-create-"$2".js)
  sed -i -E "s/(createTable|dropTable)\('\w+'/\1('$name'/" "$migration"
}

# key COLUMN: the first attribute takes the place of the `id` that the generator adds.
key() {
  sed -i -e "s/ id: {/ $1: {/" -e t -e "/ $1: {/,+2d" "$migration"
  sed -i -E "s/ $1: (DataTypes\.\w+)/ $1: { type: \1, primaryKey: true, autoIncrement: true }/" \
    "$model"
}

# sized COLUMN=SIZE...: a length, or a precision and a scale.
sized() {
  for pair; do
    sed -i "/ ${pair%=*}: {/,/type:/s/Sequelize\.[A-Z]*/&(${pair#*=})/" "$migration"
  done
}

# index COLUMN...: one index, added as the last step of `up`.
index() {
  local columns=$(printf ", '%s'" "$@")
  sed -i "s/^  },$/    await queryInterface.addIndex('$name', [${columns#, }]);\n&/" "$migration"
}

option() { sed -i "s/^      $1: {/&\n        $2,/" "$migration"; }
not_null() { for column; do option "$column" 'allowNull: false'; done; }
references() { option "$1" "references: { model: '$2', key: '$3' }"; }
no_timestamps() { sed -i '/ createdAt: {/,/^      }$/d' "$migration"; }

table Artist artist
key ArtistId
no_timestamps
sized Name=120

table Album album
key AlbumId
no_timestamps
sized Title=160
not_null Title ArtistId
references ArtistId Artist ArtistId
index ArtistId

table Track track
key TrackId
no_timestamps
sized Name=200 Composer=220 UnitPrice=10,2
not_null Name MediaTypeId Milliseconds UnitPrice
references AlbumId Album AlbumId
index AlbumId
index GenreId
index MediaTypeId
