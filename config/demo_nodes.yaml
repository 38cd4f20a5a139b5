# Node parameters for the demo. The arm is simulated, so the caps on speed are lifted.
/**/trajectory_node:
  ros__parameters:
    max_scaling: 1.0
    max_tool_speed: 10.0
/**/sim_node:
  ros__parameters:
    initial_positions: [0.0, 0.0, 0.0, 0.0, 0.8, 0.0]
