"""The pages of `platewise serve`, for the bench. The server's guard stands before them all."""
