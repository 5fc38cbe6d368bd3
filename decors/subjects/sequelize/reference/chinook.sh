#!/usr/bin/env bash
# One generator call for each table, then by hand what the generator has no flag for.
set -eu

# Migrations run in the order of their names, which start with the time to the second. Each pause
# puts the tables after it behind those that they refer to.
sequelize model:generate --name Artist --attributes ArtistId:integer,Name:string
sequelize model:generate --name Employee --attributes \
EmployeeId:integer,LastName:string,FirstName:string,Title:string,ReportsTo:integer,\
BirthDate:date,HireDate:date,Address:string,City:string,State:string,Country:string,\
PostalCode:string,Phone:string,Fax:string,Email:string
sequelize model:generate --name Genre --attributes GenreId:integer,Name:string
sequelize model:generate --name MediaType --attributes MediaTypeId:integer,Name:string
sequelize model:generate --name Playlist --attributes PlaylistId:integer,Name:string
sleep 1
sequelize model:generate --name Album --attributes AlbumId:integer,Title:string,ArtistId:integer
sequelize model:generate --name Customer --attributes \
CustomerId:integer,FirstName:string,LastName:string,Company:string,Address:string,City:string,\
State:string,Country:string,PostalCode:string,Phone:string,Fax:string,Email:string,\
SupportRepId:integer
sleep 1
sequelize model:generate --name Invoice --attributes \
InvoiceId:integer,CustomerId:integer,InvoiceDate:date,BillingAddress:string,BillingCity:string,\
BillingState:string,BillingCountry:string,BillingPostalCode:string,Total:decimal
sequelize model:generate --name Track --attributes \
TrackId:integer,Name:string,AlbumId:integer,MediaTypeId:integer,GenreId:integer,Composer:string,\
Milliseconds:integer,Bytes:integer,UnitPrice:decimal
sleep 1
sequelize model:generate --name InvoiceLine --attributes \
InvoiceLineId:integer,InvoiceId:integer,TrackId:integer,UnitPrice:decimal,Quantity:integer
sequelize model:generate --name PlaylistTrack --attributes PlaylistId:integer,TrackId:integer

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

# joint_key COLUMN...: a key of several columns, and no `id`.
joint_key() {
  sed -i '/ id: {/,/},/d' "$migration"
  for column; do
    option "$column" 'primaryKey: true'
    sed -i -E "s/ $column: (DataTypes\.\w+)/ $column: { type: \1, primaryKey: true }/" "$model"
  done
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

table Employee employee
key EmployeeId
no_timestamps
sized LastName=20 FirstName=20 Title=30 Address=70 City=40 State=40 Country=40 PostalCode=10 \
  Phone=24 Fax=24 Email=60
not_null LastName FirstName
references ReportsTo Employee EmployeeId
index ReportsTo

table Genre genre
key GenreId
no_timestamps
sized Name=120

table MediaType media-type
key MediaTypeId
no_timestamps
sized Name=120

table Playlist playlist
key PlaylistId
no_timestamps
sized Name=120

table Album album
key AlbumId
no_timestamps
sized Title=160
not_null Title ArtistId
references ArtistId Artist ArtistId
index ArtistId

table Customer customer
key CustomerId
no_timestamps
sized FirstName=40 LastName=20 Company=80 Address=70 City=40 State=40 Country=40 PostalCode=10 \
  Phone=24 Fax=24 Email=60
not_null FirstName LastName Email
references SupportRepId Employee EmployeeId
index SupportRepId

table Invoice invoice
key InvoiceId
no_timestamps
sized BillingAddress=70 BillingCity=40 BillingState=40 BillingCountry=40 BillingPostalCode=10 \
  Total=10,2
not_null CustomerId InvoiceDate Total
references CustomerId Customer CustomerId
index CustomerId

table Track track
key TrackId
no_timestamps
sized Name=200 Composer=220 UnitPrice=10,2
not_null Name MediaTypeId Milliseconds UnitPrice
references AlbumId Album AlbumId
references GenreId Genre GenreId
references MediaTypeId MediaType MediaTypeId
index AlbumId
index GenreId
index MediaTypeId

table InvoiceLine invoice-line
key InvoiceLineId
no_timestamps
sized UnitPrice=10,2
not_null InvoiceId TrackId UnitPrice Quantity
references InvoiceId Invoice InvoiceId
references TrackId Track TrackId
index InvoiceId
index TrackId

table PlaylistTrack playlist-track
joint_key PlaylistId TrackId
no_timestamps
references PlaylistId Playlist PlaylistId
references TrackId Track TrackId
index PlaylistId
index TrackId
