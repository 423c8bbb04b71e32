"""From YAML to a checked experiment or study."""
