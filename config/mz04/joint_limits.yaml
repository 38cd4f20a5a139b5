# MoveIt's format, in radians. Position, velocity and effort limits are in urdf/mz04.urdf.
joint_limits:
  joint_1:
    has_acceleration_limits: true
    max_acceleration: 20.0
    has_jerk_limits: true
    max_jerk: 400.0
  joint_2:
    has_acceleration_limits: true
    max_acceleration: 20.0
    has_jerk_limits: true
    max_jerk: 400.0
  joint_3:
    has_acceleration_limits: true
    max_acceleration: 25.0
    has_jerk_limits: true
    max_jerk: 500.0
  joint_4:
    has_acceleration_limits: true
    max_acceleration: 40.0
    has_jerk_limits: true
    max_jerk: 800.0
  joint_5:
    has_acceleration_limits: true
    max_acceleration: 40.0
    has_jerk_limits: true
    max_jerk: 800.0
  joint_6:
    has_acceleration_limits: true
    max_acceleration: 60.0
    has_jerk_limits: true
    max_jerk: 1200.0

# NACHI publishes no accelerations, jerks or torques.
estimates: [acceleration, jerk, effort]
