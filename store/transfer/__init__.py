"""Taking a store elsewhere: copies and exports."""
