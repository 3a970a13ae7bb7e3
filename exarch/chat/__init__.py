"""Whole answers: attachments, tools, schemas, conversations and their records."""
