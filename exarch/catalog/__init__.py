"""Which models each account serves, through which upstreams, and at what price."""
