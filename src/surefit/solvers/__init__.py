"""Methods that lower a loss. None of them decides whether it succeeded: the verdicts do."""
