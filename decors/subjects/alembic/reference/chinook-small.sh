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
    "Track", metadata,
    sa.Column("TrackId", sa.Integer, primary_key=True),
    sa.Column("Name", sa.String(200), nullable=False),
    sa.Column("AlbumId", sa.Integer, sa.ForeignKey("Album.AlbumId"), index=True),
    sa.Column("MediaTypeId", sa.Integer, nullable=False, index=True),
    sa.Column("GenreId", sa.Integer, index=True),
    sa.Column("Composer", sa.String(220)),
    sa.Column("Milliseconds", sa.Integer, nullable=False),
    sa.Column("Bytes", sa.Integer),
    sa.Column("UnitPrice", sa.Numeric(10, 2), nullable=False),
)
END

alembic revision --autogenerate --rev-id 0001 -m "Add the tables"
