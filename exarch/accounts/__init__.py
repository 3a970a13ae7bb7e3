"""Who is asking, and where: services, accounts, keys, declarations and sign-in."""
