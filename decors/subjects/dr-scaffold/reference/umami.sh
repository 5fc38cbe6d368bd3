# One call a table, with the nearest types that dr_scaffold has. Each type is always NOT NULL or
# never: bigintegerfield, emailfield, urlfield and slugfield are, and slugfield has an index.
python manage.py dr_scaffold app User user_id:emailfield username:charfield password:emailfield \
  role:emailfield created_at:datetimefield updated_at:datetimefield deleted_at:datetimefield \
  display_name:charfield logo_url:charfield
python manage.py dr_scaffold app Session session_id:emailfield website_id:slugfield \
  browser:charfield os:charfield device:charfield screen:charfield language:charfield \
  country:charfield region:charfield city:charfield created_at:datetimefield \
  distinct_id:charfield
python manage.py dr_scaffold app Website website_id:emailfield name:emailfield domain:charfield \
  reset_at:datetimefield user_id:charfield created_at:datetimefield updated_at:datetimefield \
  deleted_at:datetimefield created_by:charfield team_id:charfield replay_enabled:booleanfield \
  replay_config:textfield
python manage.py dr_scaffold app WebsiteEvent event_id:emailfield website_id:slugfield \
  session_id:slugfield created_at:datetimefield url_path:emailfield url_query:charfield \
  referrer_path:charfield referrer_query:charfield referrer_domain:charfield page_title:charfield \
  event_type:bigintegerfield event_name:charfield visit_id:slugfield tag:charfield \
  fbclid:charfield gclid:charfield li_fat_id:charfield msclkid:charfield ttclid:charfield \
  twclid:charfield utm_campaign:charfield utm_content:charfield utm_medium:charfield \
  utm_source:charfield utm_term:charfield hostname:charfield cls:decimalfield fcp:decimalfield \
  inp:decimalfield lcp:decimalfield ttfb:decimalfield
python manage.py dr_scaffold app EventData event_data_id:emailfield website_id:slugfield \
  website_event_id:slugfield data_key:emailfield string_value:charfield number_value:decimalfield \
  date_value:datetimefield data_type:bigintegerfield created_at:datetimefield
python manage.py dr_scaffold app SessionReplay replay_id:emailfield website_id:slugfield \
  session_id:slugfield visit_id:emailfield chunk_index:bigintegerfield events:binaryfield \
  event_count:bigintegerfield started_at:datetimefield ended_at:datetimefield \
  created_at:datetimefield

# It takes no length, key, nullability or table name, and adds two columns of its own.
in_model() { sed -i "/^class $1(/,/verbose_name_plural/ { $2 }" app/models.py; }
field() { in_model "$1" "s/^    $2 = .*/    $2 = models.$3/"; }
meta() { in_model "$1" "s/^        verbose_name_plural/        $2\n&/"; }
indexes() {
  meta "$1" 'indexes = ['
  for columns in "${@:2}"; do meta "$1" "    models.Index(fields=[\"${columns//,/\", \"}\"]),"; done
  meta "$1" ']'
}

sed -i '/^    created = /d; /^    updated = /d' app/models.py

field User user_id 'UUIDField(primary_key=True)'
field User username 'CharField(max_length=255, unique=True)'
field User password 'CharField(max_length=60)'
field User role 'CharField(max_length=50)'
field User logo_url 'CharField(max_length=2183, null=True)'
meta User 'db_table = "user"'

field Session session_id 'UUIDField(primary_key=True)'
field Session website_id 'UUIDField(db_index=True)'
field Session browser 'CharField(max_length=20, null=True)'
field Session os 'CharField(max_length=20, null=True)'
field Session device 'CharField(max_length=20, null=True)'
field Session screen 'CharField(max_length=11, null=True)'
field Session language 'CharField(max_length=35, null=True)'
field Session country 'CharField(max_length=2, null=True)'
field Session region 'CharField(max_length=20, null=True)'
field Session city 'CharField(max_length=50, null=True)'
field Session created_at 'DateTimeField(null=True, db_index=True)'
field Session distinct_id 'CharField(max_length=50, null=True)'
meta Session 'db_table = "session"'
indexes Session \
  website_id,created_at \
  website_id,created_at,browser \
  website_id,created_at,city \
  website_id,created_at,country \
  website_id,created_at,device \
  website_id,created_at,language \
  website_id,created_at,os \
  website_id,created_at,region \
  website_id,created_at,screen

field Website website_id 'UUIDField(primary_key=True)'
field Website name 'CharField(max_length=100)'
field Website domain 'CharField(max_length=500, null=True)'
field Website user_id 'UUIDField(null=True, db_index=True)'
field Website created_at 'DateTimeField(null=True, db_index=True)'
field Website created_by 'UUIDField(null=True, db_index=True)'
field Website team_id 'UUIDField(null=True, db_index=True)'
field Website replay_config 'JSONField(null=True)'
meta Website 'db_table = "website"'

field WebsiteEvent event_id 'UUIDField(primary_key=True)'
field WebsiteEvent website_id 'UUIDField(db_index=True)'
field WebsiteEvent session_id 'UUIDField(db_index=True)'
field WebsiteEvent created_at 'DateTimeField(null=True, db_index=True)'
field WebsiteEvent url_path 'CharField(max_length=500)'
field WebsiteEvent url_query 'CharField(max_length=500, null=True)'
field WebsiteEvent referrer_path 'CharField(max_length=500, null=True)'
field WebsiteEvent referrer_query 'CharField(max_length=500, null=True)'
field WebsiteEvent referrer_domain 'CharField(max_length=500, null=True)'
field WebsiteEvent page_title 'CharField(max_length=500, null=True)'
field WebsiteEvent event_name 'CharField(max_length=50, null=True)'
field WebsiteEvent visit_id 'UUIDField(db_index=True)'
field WebsiteEvent tag 'CharField(max_length=50, null=True)'
field WebsiteEvent hostname 'CharField(max_length=100, null=True)'
field WebsiteEvent cls 'DecimalField(max_digits=10, decimal_places=4, null=True)'
field WebsiteEvent fcp 'DecimalField(max_digits=10, decimal_places=1, null=True)'
field WebsiteEvent inp 'DecimalField(max_digits=10, decimal_places=1, null=True)'
field WebsiteEvent lcp 'DecimalField(max_digits=10, decimal_places=1, null=True)'
field WebsiteEvent ttfb 'DecimalField(max_digits=10, decimal_places=1, null=True)'
meta WebsiteEvent 'db_table = "website_event"'
indexes WebsiteEvent \
  website_id,created_at \
  website_id,created_at,event_name \
  website_id,created_at,hostname \
  website_id,created_at,page_title \
  website_id,created_at,referrer_domain \
  website_id,created_at,tag \
  website_id,created_at,url_path \
  website_id,created_at,url_query \
  website_id,session_id,created_at \
  website_id,visit_id,created_at

field EventData event_data_id 'UUIDField(primary_key=True)'
field EventData website_id 'UUIDField(db_index=True)'
field EventData website_event_id 'UUIDField(db_index=True)'
field EventData data_key 'CharField(max_length=500)'
field EventData string_value 'CharField(max_length=500, null=True)'
field EventData number_value 'DecimalField(max_digits=19, decimal_places=4, null=True)'
field EventData created_at 'DateTimeField(null=True, db_index=True)'
meta EventData 'db_table = "event_data"'
indexes EventData \
  website_id,created_at \
  website_id,created_at,data_key

field SessionReplay replay_id 'UUIDField(primary_key=True)'
field SessionReplay website_id 'UUIDField(db_index=True)'
field SessionReplay session_id 'UUIDField(db_index=True)'
field SessionReplay visit_id 'UUIDField()'
field SessionReplay started_at 'DateTimeField()'
field SessionReplay ended_at 'DateTimeField()'
meta SessionReplay 'db_table = "session_replay"'
indexes SessionReplay \
  session_id,chunk_index \
  website_id,created_at \
  website_id,session_id \
  website_id,visit_id

python manage.py makemigrations
