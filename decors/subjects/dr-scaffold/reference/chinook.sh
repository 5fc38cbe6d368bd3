# One call a table, with the nearest types that dr_scaffold has. Each type is always NOT NULL or
# never: bigintegerfield, emailfield, urlfield and slugfield are, and slugfield has an index.
python manage.py dr_scaffold app Artist ArtistId:bigintegerfield Name:charfield
python manage.py dr_scaffold app Album AlbumId:bigintegerfield Title:emailfield \
  ArtistId:bigintegerfield
python manage.py dr_scaffold app Employee EmployeeId:bigintegerfield LastName:emailfield \
  FirstName:emailfield Title:charfield ReportsTo:foreignkey:'"self"' BirthDate:datetimefield \
  HireDate:datetimefield Address:charfield City:charfield State:charfield Country:charfield \
  PostalCode:charfield Phone:charfield Fax:charfield Email:charfield
python manage.py dr_scaffold app Customer CustomerId:bigintegerfield FirstName:emailfield \
  LastName:emailfield Company:charfield Address:charfield City:charfield State:charfield \
  Country:charfield PostalCode:charfield Phone:charfield Fax:charfield Email:emailfield \
  SupportRepId:foreignkey:Employee
python manage.py dr_scaffold app Genre GenreId:bigintegerfield Name:charfield
python manage.py dr_scaffold app Invoice InvoiceId:bigintegerfield CustomerId:bigintegerfield \
  InvoiceDate:datetimefield BillingAddress:charfield BillingCity:charfield BillingState:charfield \
  BillingCountry:charfield BillingPostalCode:charfield Total:decimalfield
python manage.py dr_scaffold app MediaType MediaTypeId:bigintegerfield Name:charfield
python manage.py dr_scaffold app Track TrackId:bigintegerfield Name:urlfield \
  AlbumId:foreignkey:Album MediaTypeId:bigintegerfield GenreId:foreignkey:Genre \
  Composer:charfield Milliseconds:bigintegerfield Bytes:integerfield UnitPrice:decimalfield
python manage.py dr_scaffold app InvoiceLine InvoiceLineId:bigintegerfield \
  InvoiceId:bigintegerfield TrackId:bigintegerfield UnitPrice:decimalfield \
  Quantity:bigintegerfield
python manage.py dr_scaffold app Playlist PlaylistId:bigintegerfield Name:charfield
python manage.py dr_scaffold app PlaylistTrack PlaylistId:bigintegerfield TrackId:bigintegerfield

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

field Employee EmployeeId 'IntegerField(primary_key=True)'
field Employee LastName 'CharField(max_length=20)'
field Employee FirstName 'CharField(max_length=20)'
field Employee Title 'CharField(max_length=30, null=True)'
field Employee ReportsTo 'ForeignKey("self", models.CASCADE, db_column="ReportsTo", null=True)'
field Employee Address 'CharField(max_length=70, null=True)'
field Employee City 'CharField(max_length=40, null=True)'
field Employee State 'CharField(max_length=40, null=True)'
field Employee Country 'CharField(max_length=40, null=True)'
field Employee PostalCode 'CharField(max_length=10, null=True)'
field Employee Phone 'CharField(max_length=24, null=True)'
field Employee Fax 'CharField(max_length=24, null=True)'
field Employee Email 'CharField(max_length=60, null=True)'
meta Employee 'db_table = "Employee"'

field Customer CustomerId 'IntegerField(primary_key=True)'
field Customer FirstName 'CharField(max_length=40)'
field Customer LastName 'CharField(max_length=20)'
field Customer Company 'CharField(max_length=80, null=True)'
field Customer Address 'CharField(max_length=70, null=True)'
field Customer City 'CharField(max_length=40, null=True)'
field Customer State 'CharField(max_length=40, null=True)'
field Customer Country 'CharField(max_length=40, null=True)'
field Customer PostalCode 'CharField(max_length=10, null=True)'
field Customer Phone 'CharField(max_length=24, null=True)'
field Customer Fax 'CharField(max_length=24, null=True)'
field Customer Email 'CharField(max_length=60)'
field Customer SupportRepId 'ForeignKey(Employee, models.CASCADE, db_column="SupportRepId", null=True)'
meta Customer 'db_table = "Customer"'

field Genre GenreId 'IntegerField(primary_key=True)'
field Genre Name 'CharField(max_length=120, null=True)'
meta Genre 'db_table = "Genre"'

field Invoice InvoiceId 'IntegerField(primary_key=True)'
field Invoice CustomerId 'ForeignKey(Customer, models.CASCADE, db_column="CustomerId")'
field Invoice InvoiceDate 'DateTimeField()'
field Invoice BillingAddress 'CharField(max_length=70, null=True)'
field Invoice BillingCity 'CharField(max_length=40, null=True)'
field Invoice BillingState 'CharField(max_length=40, null=True)'
field Invoice BillingCountry 'CharField(max_length=40, null=True)'
field Invoice BillingPostalCode 'CharField(max_length=10, null=True)'
field Invoice Total 'DecimalField(max_digits=10, decimal_places=2)'
meta Invoice 'db_table = "Invoice"'

field MediaType MediaTypeId 'IntegerField(primary_key=True)'
field MediaType Name 'CharField(max_length=120, null=True)'
meta MediaType 'db_table = "MediaType"'

field Track TrackId 'IntegerField(primary_key=True)'
field Track Name 'CharField(max_length=200)'
field Track AlbumId 'ForeignKey(Album, models.CASCADE, db_column="AlbumId", null=True)'
field Track MediaTypeId 'ForeignKey(MediaType, models.CASCADE, db_column="MediaTypeId")'
field Track GenreId 'ForeignKey(Genre, models.CASCADE, db_column="GenreId", null=True)'
field Track Composer 'CharField(max_length=220, null=True)'
field Track UnitPrice 'DecimalField(max_digits=10, decimal_places=2)'
meta Track 'db_table = "Track"'

field InvoiceLine InvoiceLineId 'IntegerField(primary_key=True)'
field InvoiceLine InvoiceId 'ForeignKey(Invoice, models.CASCADE, db_column="InvoiceId")'
field InvoiceLine TrackId 'ForeignKey(Track, models.CASCADE, db_column="TrackId")'
field InvoiceLine UnitPrice 'DecimalField(max_digits=10, decimal_places=2)'
meta InvoiceLine 'db_table = "InvoiceLine"'

field Playlist PlaylistId 'IntegerField(primary_key=True)'
field Playlist Name 'CharField(max_length=120, null=True)'
meta Playlist 'db_table = "Playlist"'

field PlaylistTrack PlaylistId 'ForeignKey(Playlist, models.CASCADE, db_column="PlaylistId")'
field PlaylistTrack TrackId 'ForeignKey(Track, models.CASCADE, db_column="TrackId")'
sed -i '/^class PlaylistTrack(/a\    pk = models.CompositePrimaryKey("PlaylistId", "TrackId")' app/models.py
# The admin site refuses a model with a composite key.
sed -i '/^@admin.register(PlaylistTrack)/d' app/admin.py
meta PlaylistTrack 'db_table = "PlaylistTrack"'

python manage.py makemigrations
