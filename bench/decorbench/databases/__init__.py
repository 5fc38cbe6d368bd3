"""The database engines that apps are built on, and that SQL schemas are loaded into."""
