"""What is written beside a structure: its compound number, and notes such as a salt."""
