ALTER TABLE website ADD replay_enabled boolean DEFAULT false NOT NULL;
