"""The outcome families: outcome checks, and the loss with its gradient and Hessian."""
