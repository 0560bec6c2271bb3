"""What a feature is, which ones are safe, and what each holds."""
