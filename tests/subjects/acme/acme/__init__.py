"""A framework just large enough to show every kind of call to the ledger."""
