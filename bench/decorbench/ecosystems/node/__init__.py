"""Node subjects: npm tarballs, installed in the app's node_modules."""
