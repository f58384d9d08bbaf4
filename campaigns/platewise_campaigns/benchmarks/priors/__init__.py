"""What public knowledge and a chemist's opinion are worth."""
