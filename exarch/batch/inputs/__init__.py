"""Where rows come from: Python objects, and files as people save them."""
