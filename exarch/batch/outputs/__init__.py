"""What a job gives back."""
