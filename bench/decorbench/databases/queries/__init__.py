"""One program for each engine, which prints its catalog as the rows that base.py describes."""
