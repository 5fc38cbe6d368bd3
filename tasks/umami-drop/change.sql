ALTER TABLE board DROP slug;
