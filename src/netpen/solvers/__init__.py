"""One convex problem, given as arrays, solved to a certified tolerance."""
