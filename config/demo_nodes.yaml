# Node parameters for the demo. The arm is simulated, so the caps on speed are lifted.
/**/trajectory_node:
  ros__parameters:
    simulated: true
/**/sim_node:
  ros__parameters:
    initial_positions: [0.0, 0.0, 0.0, 0.0, 0.8, 0.0]
