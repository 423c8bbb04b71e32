"""What every layer stands on: errors, settings, seeds, hashes and safe writing."""
