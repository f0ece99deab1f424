"""Jobs on a whole store: copying, merging and exporting."""
