"""The change kind: the second migration, on tables that hold rows."""
