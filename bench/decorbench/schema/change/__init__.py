"""A change to tables that hold rows: trying it, wording it, and checking what an app made of it."""
