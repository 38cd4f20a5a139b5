# For bringup.launch.py, which adds the joints, the interfaces and the hardware's update rate.
/**/controller_manager:
  ros__parameters:
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    joint_trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController
/**/joint_trajectory_controller:
  ros__parameters:
    allow_partial_joints_goal: false
    allow_nonzero_velocity_at_trajectory_end: false
    # Feedback a second. trajectory_node reads the motion's progress from it.
    action_monitor_rate: 50.0
