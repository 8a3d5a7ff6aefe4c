"""What is printed: box labels and the scale target."""
