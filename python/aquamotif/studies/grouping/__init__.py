"""What the studies share that sort meters or days into groups."""
