"""The one walk over a proof. Whatever counts, stores, checks or follows a proof consumes it."""
