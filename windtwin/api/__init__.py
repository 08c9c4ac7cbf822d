"""The public verbs. Each imports what it needs when called, so `import windtwin` is instant."""
