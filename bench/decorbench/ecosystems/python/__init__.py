"""Python subjects: wheels, installed in a virtual environment beside the app."""
