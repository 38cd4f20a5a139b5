# MoveIt's format, in radians. Position, velocity and effort limits are in urdf/irb140.urdf.
joint_limits:
  joint_1:
    has_acceleration_limits: true
    max_acceleration: 12.0
    has_jerk_limits: true
    max_jerk: 200.0
  joint_2:
    has_acceleration_limits: true
    max_acceleration: 12.0
    has_jerk_limits: true
    max_jerk: 200.0
  joint_3:
    has_acceleration_limits: true
    max_acceleration: 16.0
    has_jerk_limits: true
    max_jerk: 260.0
  joint_4:
    has_acceleration_limits: true
    max_acceleration: 25.0
    has_jerk_limits: true
    max_jerk: 400.0
  joint_5:
    has_acceleration_limits: true
    max_acceleration: 25.0
    has_jerk_limits: true
    max_jerk: 400.0
  joint_6:
    has_acceleration_limits: true
    max_acceleration: 35.0
    has_jerk_limits: true
    max_jerk: 560.0

# ABB publishes no accelerations, jerks or torques.
estimates: [acceleration, jerk, effort]
