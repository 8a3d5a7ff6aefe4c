"""rig.db: its tables, transactions and formats."""
