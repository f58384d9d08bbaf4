"""What is expected before the campaign's own results. Nothing here reads a database."""
