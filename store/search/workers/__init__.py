"""Where probes and playouts run."""
