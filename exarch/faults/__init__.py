"""From any failure to a typed error: the walk, resets, overflow and the verdict."""
