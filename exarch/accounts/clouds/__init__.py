"""Each cloud's address and credentials. A module is imported only once its cloud has been named."""
