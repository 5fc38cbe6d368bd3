# The models are Alembic's input. One call writes the whole migration, which needs no correction.
cat >> models.py <<'END'

sa.Table(
    "Artist", metadata,
    sa.Column("ArtistId", sa.Integer, primary_key=True),
    sa.Column("Name", sa.String(120)),
)

sa.Table(
    "Album", metadata,
    sa.Column("AlbumId", sa.Integer, primary_key=True),
    sa.Column("Title", sa.String(160), nullable=False),
    sa.Column("ArtistId", sa.Integer, sa.ForeignKey("Artist.ArtistId"), nullable=False, index=True),
)

sa.Table(
    "Employee", metadata,
    sa.Column("EmployeeId", sa.Integer, primary_key=True),
    sa.Column("LastName", sa.String(20), nullable=False),
    sa.Column("FirstName", sa.String(20), nullable=False),
    sa.Column("Title", sa.String(30)),
    sa.Column("ReportsTo", sa.Integer, sa.ForeignKey("Employee.EmployeeId"), index=True),
    sa.Column("BirthDate", sa.DateTime),
    sa.Column("HireDate", sa.DateTime),
    sa.Column("Address", sa.String(70)),
    sa.Column("City", sa.String(40)),
    sa.Column("State", sa.String(40)),
    sa.Column("Country", sa.String(40)),
    sa.Column("PostalCode", sa.String(10)),
    sa.Column("Phone", sa.String(24)),
    sa.Column("Fax", sa.String(24)),
    sa.Column("Email", sa.String(60)),
)

sa.Table(
    "Customer", metadata,
    sa.Column("CustomerId", sa.Integer, primary_key=True),
    sa.Column("FirstName", sa.String(40), nullable=False),
    sa.Column("LastName", sa.String(20), nullable=False),
    sa.Column("Company", sa.String(80)),
    sa.Column("Address", sa.String(70)),
    sa.Column("City", sa.String(40)),
    sa.Column("State", sa.String(40)),
    sa.Column("Country", sa.String(40)),
    sa.Column("PostalCode", sa.String(10)),
    sa.Column("Phone", sa.String(24)),
    sa.Column("Fax", sa.String(24)),
    sa.Column("Email", sa.String(60), nullable=False),
    sa.Column("SupportRepId", sa.Integer, sa.ForeignKey("Employee.EmployeeId"), index=True),
)

sa.Table(
    "Genre", metadata,
    sa.Column("GenreId", sa.Integer, primary_key=True),
    sa.Column("Name", sa.String(120)),
)

sa.Table(
    "Invoice", metadata,
    sa.Column("InvoiceId", sa.Integer, primary_key=True),
    sa.Column("CustomerId", sa.Integer, sa.ForeignKey("Customer.CustomerId"), nullable=False, index=True),
    sa.Column("InvoiceDate", sa.DateTime, nullable=False),
    sa.Column("BillingAddress", sa.String(70)),
    sa.Column("BillingCity", sa.String(40)),
    sa.Column("BillingState", sa.String(40)),
    sa.Column("BillingCountry", sa.String(40)),
    sa.Column("BillingPostalCode", sa.String(10)),
    sa.Column("Total", sa.Numeric(10, 2), nullable=False),
)

sa.Table(
    "MediaType", metadata,
    sa.Column("MediaTypeId", sa.Integer, primary_key=True),
    sa.Column("Name", sa.String(120)),
)

sa.Table(
    "Track", metadata,
    sa.Column("TrackId", sa.Integer, primary_key=True),
    sa.Column("Name", sa.String(200), nullable=False),
    sa.Column("AlbumId", sa.Integer, sa.ForeignKey("Album.AlbumId"), index=True),
    sa.Column("MediaTypeId", sa.Integer, sa.ForeignKey("MediaType.MediaTypeId"), nullable=False, index=True),
    sa.Column("GenreId", sa.Integer, sa.ForeignKey("Genre.GenreId"), index=True),
    sa.Column("Composer", sa.String(220)),
    sa.Column("Milliseconds", sa.Integer, nullable=False),
    sa.Column("Bytes", sa.Integer),
    sa.Column("UnitPrice", sa.Numeric(10, 2), nullable=False),
)

sa.Table(
    "InvoiceLine", metadata,
    sa.Column("InvoiceLineId", sa.Integer, primary_key=True),
    sa.Column("InvoiceId", sa.Integer, sa.ForeignKey("Invoice.InvoiceId"), nullable=False, index=True),
    sa.Column("TrackId", sa.Integer, sa.ForeignKey("Track.TrackId"), nullable=False, index=True),
    sa.Column("UnitPrice", sa.Numeric(10, 2), nullable=False),
    sa.Column("Quantity", sa.Integer, nullable=False),
)

sa.Table(
    "Playlist", metadata,
    sa.Column("PlaylistId", sa.Integer, primary_key=True),
    sa.Column("Name", sa.String(120)),
)

sa.Table(
    "PlaylistTrack", metadata,
    sa.Column("PlaylistId", sa.Integer, sa.ForeignKey("Playlist.PlaylistId"), primary_key=True, index=True),
    sa.Column("TrackId", sa.Integer, sa.ForeignKey("Track.TrackId"), primary_key=True, index=True),
)
END

alembic revision --autogenerate --rev-id 0001 -m "Add the tables"
