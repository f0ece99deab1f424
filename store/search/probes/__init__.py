"""In-memory searches, which keep nothing lasting and give evidence."""
