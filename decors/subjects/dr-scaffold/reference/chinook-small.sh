# One call a table, with the nearest types that dr_scaffold has. Each type is always NOT NULL or
# never: bigintegerfield, emailfield, urlfield and slugfield are, and slugfield has an index.
python manage.py dr_scaffold app Artist ArtistId:bigintegerfield Name:charfield
python manage.py dr_scaffold app Album AlbumId:bigintegerfield Title:emailfield \
  ArtistId:bigintegerfield
python manage.py dr_scaffold app Track TrackId:bigintegerfield Name:urlfield \
  AlbumId:foreignkey:Album MediaTypeId:bigintegerfield GenreId:integerfield Composer:charfield \
  Milliseconds:bigintegerfield Bytes:integerfield UnitPrice:decimalfield

# It takes no length, key, nullability or table name, and adds two columns of its own.
in_model() { sed -i "/^class $1(/,/verbose_name_plural/ { $2 }" app/models.py; }
field() { in_model "$1" "s/^    $2 = .*/    $2 = models.$3/"; }
meta() { in_model "$1" "s/^        verbose_name_plural/        $2\n&/"; }

sed -i '/^    created = /d; /^    updated = /d' app/models.py

field Artist ArtistId 'IntegerField(primary_key=True)'
field Artist Name 'CharField(max_length=120, null=True)'
meta Artist 'db_table = "Artist"'

field Album AlbumId 'IntegerField(primary_key=True)'
field Album Title 'CharField(max_length=160)'
field Album ArtistId 'ForeignKey(Artist, models.CASCADE, db_column="ArtistId")'
meta Album 'db_table = "Album"'

field Track TrackId 'IntegerField(primary_key=True)'
field Track Name 'CharField(max_length=200)'
field Track AlbumId 'ForeignKey(Album, models.CASCADE, db_column="AlbumId", null=True)'
field Track MediaTypeId 'IntegerField(db_index=True)'
field Track GenreId 'IntegerField(null=True, db_index=True)'
field Track Composer 'CharField(max_length=220, null=True)'
field Track UnitPrice 'DecimalField(max_digits=10, decimal_places=2)'
meta Track 'db_table = "Track"'

python manage.py makemigrations
