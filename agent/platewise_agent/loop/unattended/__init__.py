"""The loop under `[schedule]`: when to start a plate, when to stop, and whom to alert."""
