"""What the decoders share besides their base class."""
