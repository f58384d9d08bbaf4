"""Reading the sources that `[memory]` lists: other campaigns, databases and tables."""
