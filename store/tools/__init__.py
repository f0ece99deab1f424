"""Jobs on a whole store: verifying, copying and exporting it."""
