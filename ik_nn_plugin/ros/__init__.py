"""The nodes, a client, and message translation. The only part that imports rclpy."""
