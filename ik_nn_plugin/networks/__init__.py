"""RBF and LMBP networks: inference without torch, and the model file."""
