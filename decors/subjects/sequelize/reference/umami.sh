#!/usr/bin/env bash
# One generator call for each table, then by hand what the generator has no flag for.
set -eu

# --underscored would give created_at and updated_at too, but as NOT NULL.
sequelize model:generate --name user --attributes \
user_id:uuid,username:string,password:string,role:string,deleted_at:date,display_name:string,\
logo_url:string,created_at:date,updated_at:date
sequelize model:generate --name session --attributes \
session_id:uuid,website_id:uuid,browser:string,os:string,device:string,screen:string,\
language:string,country:char,region:string,city:string,distinct_id:string,created_at:date
sequelize model:generate --name website --attributes \
website_id:uuid,name:string,domain:string,reset_at:date,user_id:uuid,deleted_at:date,\
created_by:uuid,team_id:uuid,replay_enabled:boolean,replay_config:jsonb,created_at:date,\
updated_at:date
sequelize model:generate --name website_event --attributes \
event_id:uuid,website_id:uuid,session_id:uuid,url_path:string,url_query:string,\
referrer_path:string,referrer_query:string,referrer_domain:string,page_title:string,\
event_type:integer,event_name:string,visit_id:uuid,tag:string,fbclid:string,gclid:string,\
li_fat_id:string,msclkid:string,ttclid:string,twclid:string,utm_campaign:string,\
utm_content:string,utm_medium:string,utm_source:string,utm_term:string,hostname:string,\
cls:decimal,fcp:decimal,inp:decimal,lcp:decimal,ttfb:decimal,created_at:date
sequelize model:generate --name event_data --attributes \
event_data_id:uuid,website_id:uuid,website_event_id:uuid,data_key:string,string_value:string,\
number_value:decimal,date_value:date,data_type:integer,created_at:date
sequelize model:generate --name session_replay --attributes \
replay_id:uuid,website_id:uuid,session_id:uuid,visit_id:uuid,chunk_index:integer,events:blob,\
event_count:integer,started_at:date,ended_at:date,created_at:date

# Said once for all the models: a table has the name of its model, and no timestamps.
sed -i 's/"DATABASE_URL"/&, "define": {"freezeTableName": true, "timestamps": false}/' config/config.json

# table NAME MIGRATION: take the plural and the timestamps off a table. The lines after it edit it.
table() {
  name=$1 model=models/${1,,}.js migration=$(echo migrations/*-create-"$2".js)
  sed -i -E "s/(createTable|dropTable)\('\w+'/\1('$name'/; / (created|updated)At: \{/,/\}/d" "$migration"
}

# key COLUMN: the first attribute takes the place of the `id` that the generator adds.
key() {
  sed -i -e "s/ id: {/ $1: {/" -e '/autoIncrement/d' -e "/primaryKey/{n;N;N;d}" "$migration"
  sed -i -E "s/ $1: (DataTypes\.\w+)/ $1: { type: \1, primaryKey: true }/" "$model"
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

table user user
key user_id
sized password=60 role=50 logo_url=2183
not_null username password role
option username 'unique: true'

table session session
key session_id
sized browser=20 os=20 device=20 screen=11 language=35 country=2 region=20 city=50 distinct_id=50
not_null website_id
index created_at
index website_id
index website_id created_at
index website_id created_at browser
index website_id created_at city
index website_id created_at country
index website_id created_at device
index website_id created_at language
index website_id created_at os
index website_id created_at region
index website_id created_at screen

table website website
key website_id
sized name=100 domain=500
not_null name replay_enabled
index created_at
index created_by
index team_id
index user_id

table website_event website-event
key event_id
sized url_path=500 url_query=500 referrer_path=500 referrer_query=500 referrer_domain=500 \
  page_title=500 event_name=50 tag=50 hostname=100 cls=10,4 fcp=10,1 inp=10,1 lcp=10,1 ttfb=10,1
not_null website_id session_id url_path event_type visit_id
index created_at
index session_id
index visit_id
index website_id
index website_id created_at
index website_id created_at event_name
index website_id created_at hostname
index website_id created_at page_title
index website_id created_at referrer_domain
index website_id created_at tag
index website_id created_at url_path
index website_id created_at url_query
index website_id session_id created_at
index website_id visit_id created_at

table event_data event-data
key event_data_id
sized data_key=500 string_value=500 number_value=19,4
not_null website_id website_event_id data_key data_type
index created_at
index website_event_id
index website_id
index website_id created_at
index website_id created_at data_key

table session_replay session-replay
key replay_id
not_null website_id session_id visit_id chunk_index events event_count started_at ended_at
index session_id
index session_id chunk_index
index website_id
index website_id created_at
index website_id session_id
index website_id visit_id
