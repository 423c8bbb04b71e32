"""What every layer stands on: errors, settings, seeds, shared work and safe writing."""
