"""What the command line shows: messages, tables, heat maps and progress."""
