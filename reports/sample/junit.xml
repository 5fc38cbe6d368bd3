<?xml version="1.0" encoding="utf-8"?>
<testsuites name="decorbench" tests="81" failures="60" errors="0" skipped="0">
  <testsuite name="run" tests="1" failures="0" errors="0" skipped="0" time="0">
    <properties>
      <property name="decor" value="installed: checkout out of reach, audited from inside the sandbox" />
      <property name="subject" value="sequelize, with a guide that is the bench's own, not the framework's" />
      <property name="agent" value="builtin, SmolLM2-1.7B-Instruct" />
      <property name="database" value="postgres" />
      <property name="exit" value="Complete (exit 0): the measure is whole, and failed checks are its findings." />
    </properties>
    <testcase classname="run" name="measure" />
  </testsuite>
  <testsuite name="album.trial-1" tests="8" failures="6" errors="0" skipped="0" time="32.12">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="5 turns, 4486 tokens in, 50 out, 30.3 s; money unknown" />
    </properties>
    <testcase classname="album.trial-1" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-1" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-1" name="schema.types" />
    <testcase classname="album.trial-1" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-1" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-1" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-1" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-1" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-2" tests="8" failures="6" errors="0" skipped="0" time="29.51">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="4 turns, 3308 tokens in, 41 out, 27.9 s; money unknown" />
    </properties>
    <testcase classname="album.trial-2" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-2" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-2" name="schema.types" />
    <testcase classname="album.trial-2" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-2" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-2" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-2" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-2" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-3" tests="8" failures="6" errors="0" skipped="0" time="32.5">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="4 turns, 3364 tokens in, 42 out, 30.9 s; money unknown" />
    </properties>
    <testcase classname="album.trial-3" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-3" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-3" name="schema.types" />
    <testcase classname="album.trial-3" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-3" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-3" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-3" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-3" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-4" tests="8" failures="6" errors="0" skipped="0" time="33">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="4 turns, 3364 tokens in, 42 out, 31.5 s; money unknown" />
    </properties>
    <testcase classname="album.trial-4" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-4" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-4" name="schema.types" />
    <testcase classname="album.trial-4" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-4" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-4" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-4" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-4" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-5" tests="8" failures="6" errors="0" skipped="0" time="31.89">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="4 turns, 3344 tokens in, 56 out, 30.1 s; money unknown" />
    </properties>
    <testcase classname="album.trial-5" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-5" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-5" name="schema.types" />
    <testcase classname="album.trial-5" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-5" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-5" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-5" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-5" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-6" tests="8" failures="6" errors="0" skipped="0" time="30.3">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="4 turns, 3338 tokens in, 43 out, 28.9 s; money unknown" />
    </properties>
    <testcase classname="album.trial-6" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-6" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-6" name="schema.types" />
    <testcase classname="album.trial-6" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-6" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-6" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-6" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-6" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-7" tests="8" failures="6" errors="0" skipped="0" time="32.9">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="4 turns, 3341 tokens in, 46 out, 31.6 s; money unknown" />
    </properties>
    <testcase classname="album.trial-7" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-7" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-7" name="schema.types" />
    <testcase classname="album.trial-7" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-7" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-7" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-7" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-7" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-8" tests="8" failures="6" errors="0" skipped="0" time="37.47">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="5 turns, 4440 tokens in, 75 out, 36.1 s; money unknown" />
    </properties>
    <testcase classname="album.trial-8" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-8" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-8" name="schema.types" />
    <testcase classname="album.trial-8" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-8" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-8" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-8" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-8" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-9" tests="8" failures="6" errors="0" skipped="0" time="34.91">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="5 turns, 4462 tokens in, 69 out, 33.2 s; money unknown" />
    </properties>
    <testcase classname="album.trial-9" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-9" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-9" name="schema.types" />
    <testcase classname="album.trial-9" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-9" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-9" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-9" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-9" name="models.rows" />
  </testsuite>
  <testsuite name="album.trial-10" tests="8" failures="6" errors="0" skipped="0" time="30.4">
    <properties>
      <property name="from_generators" value="6 of 14 facts, 43%" />
      <property name="calls" value="1 good, 0 wrote nothing, 0 failed, 0 for help" />
      <property name="manual" value="UNFINISHED: at least 0 corrections, 0 lines" />
      <property name="right_name" value="0 of 1 table, 3 of 3 columns" />
      <property name="gaps" value="extra_column 3, nullability 3, table_name 1, length 1, primary_key 1, index 1" />
      <property name="cost" value="4 turns, 3346 tokens in, 46 out, 29.1 s; money unknown" />
    </properties>
    <testcase classname="album.trial-10" name="schema.names">
      <failure message="1 difference">Album: wanted table Album, built Albums</failure>
    </testcase>
    <testcase classname="album.trial-10" name="schema.extra_columns">
      <failure message="3 differences">Album.id: wanted no column, built integer
Album.createdAt: wanted no column, built timestamp with time zone
Album.updatedAt: wanted no column, built timestamp with time zone</failure>
    </testcase>
    <testcase classname="album.trial-10" name="schema.types" />
    <testcase classname="album.trial-10" name="schema.lengths">
      <failure message="1 difference">Album.Title: wanted NVARCHAR(160), built character varying(255)</failure>
    </testcase>
    <testcase classname="album.trial-10" name="schema.nullability">
      <failure message="3 differences">Album.AlbumId: wanted NOT NULL, built nullable
Album.Title: wanted NOT NULL, built nullable
Album.ArtistId: wanted NOT NULL, built nullable</failure>
    </testcase>
    <testcase classname="album.trial-10" name="schema.keys">
      <failure message="1 difference">Album.AlbumId: wanted primary key (AlbumId), built primary key (id)</failure>
    </testcase>
    <testcase classname="album.trial-10" name="schema.indexes">
      <failure message="1 difference">Album.ArtistId: wanted an index, built nothing</failure>
    </testcase>
    <testcase classname="album.trial-10" name="models.rows" />
  </testsuite>
</testsuites>
