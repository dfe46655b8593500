"""What a user asks for, as plain values: words to score, and conditions to meet."""
