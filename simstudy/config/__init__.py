"""From YAML to a validated study."""
