ALTER TABLE users ADD apple_id varchar(128);
ALTER TABLE users ADD UNIQUE (apple_id);
