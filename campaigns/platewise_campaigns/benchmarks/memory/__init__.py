"""What earlier experiments are worth to a campaign, and how soon general conditions are found."""
