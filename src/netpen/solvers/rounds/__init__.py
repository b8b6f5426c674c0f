"""The loop around Newton's method, which chooses its columns and checks all the others."""
