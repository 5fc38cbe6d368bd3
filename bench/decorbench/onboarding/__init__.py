"""The work behind `bench init`, `bench doctor` and `bench list`."""
