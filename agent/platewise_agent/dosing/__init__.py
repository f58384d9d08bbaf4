"""From conditions to liquid: doses, stocks, the deck, and the limits that they set."""
