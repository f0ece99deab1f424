"""Not taking users' rules on trust: whether they have changed, and whether they are true."""
