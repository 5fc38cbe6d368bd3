ALTER TABLE session RENAME subdivision1 TO region;
