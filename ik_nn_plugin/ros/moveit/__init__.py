"""What move_group serves, with its defaults and codes. All of it needs moveit_msgs."""
