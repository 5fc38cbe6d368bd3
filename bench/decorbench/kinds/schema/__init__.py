"""A task that asks for tables. It is judged by the database that the app builds."""
