"""All SQL: conversations, their records, migrations and backups."""
