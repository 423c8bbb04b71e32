"""What is being predicted. Splitting, fitting and scoring ask the task about the target."""
