"""What the edge norm and gene sets add to the solver."""
