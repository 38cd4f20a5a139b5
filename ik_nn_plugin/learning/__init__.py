"""Training. The only part that imports torch, and only when it runs."""
