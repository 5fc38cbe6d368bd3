# Spelled out, since the app's own first migration may have been edited.
LIVE = """
CREATE TABLE posts (id serial PRIMARY KEY, title text NOT NULL);
INSERT INTO posts (title) VALUES ('Old'), ('Older'), ('Bare');
CREATE SCHEMA drizzle;
CREATE TABLE drizzle.__drizzle_migrations (id serial PRIMARY KEY, hash text, created_at bigint);
INSERT INTO drizzle.__drizzle_migrations VALUES (DEFAULT, 'first', 1735689600000);
"""
IMPORT = 'const { addPost, listPosts, tagPost } = require("./src/posts.ts");'
TAG = """
for (const [id, name] of [[1, "sea"], [1, "art"], [2, "sea"], [1, "sea"], [1, "moss"]])
  await tagPost(id, name);
return (await listPosts()).map(post => [post.title, post.tags]);
"""
TAG_NOTHING = """
await tagPost(await addPost("New"), "sea");
return tagPost(999, "sea").then(() => "accepted", () => "refused");
"""


def test_the_live_posts_share_tags_that_outlast_them(sql, migrate, node):
    sql(LIVE)
    migrate()
    assert node(IMPORT + TAG) == [["Old", ["art", "moss", "sea"]], ["Older", ["sea"]], ["Bare", []]]
    assert sql("SELECT count(*) FROM post_tags") == ["4"]
    sql("DELETE FROM posts WHERE id = 1")
    assert sql("SELECT count(*) FROM post_tags") == ["1"]
    assert sql("SELECT name FROM tags ORDER BY name") == ["art", "moss", "sea"]


def test_in_a_new_database_only_a_real_post_is_tagged(sql, migrate, node):
    migrate()
    assert node(IMPORT + TAG_NOTHING) == "refused"
    assert sql("SELECT count(*) FROM post_tags") == ["1"]
