ALTER TABLE users ALTER phone TYPE text;
