# MoveIt's format, in radians. Position, velocity and effort limits are in urdf/puma560.urdf.
joint_limits:
  joint_1:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 150.0
  joint_2:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 150.0
  joint_3:
    has_acceleration_limits: true
    max_acceleration: 15.0
    has_jerk_limits: true
    max_jerk: 225.0
  joint_4:
    has_acceleration_limits: true
    max_acceleration: 30.0
    has_jerk_limits: true
    max_jerk: 450.0
  joint_5:
    has_acceleration_limits: true
    max_acceleration: 30.0
    has_jerk_limits: true
    max_jerk: 450.0
  joint_6:
    has_acceleration_limits: true
    max_acceleration: 30.0
    has_jerk_limits: true
    max_jerk: 450.0

# Unimation published no joint speeds, accelerations or jerks.
estimates: [velocity, acceleration, jerk]

# On the joint's side of the gear: ratio² x the motor's inertia and viscous friction, and
# |ratio| x its Coulomb friction (Corke and Armstrong-Helouvry, 1994).
drives:
  joint_1:  # gear ratio -62.6111
    motor_inertia: 0.784029968642
    viscous_friction: 5.8018217679508
    coulomb_forward: 24.7313845
    coulomb_backward: 27.2358285
  joint_2:  # gear ratio 107.815
    motor_inertia: 2.324814845
    viscous_friction: 9.496868641825
    coulomb_forward: 13.58469
    coulomb_backward: 7.654865
  joint_3:  # gear ratio -53.7063
    motor_inertia: 0.576873331938
    viscous_friction: 3.9804259903722
    coulomb_forward: 7.0892316
    coulomb_backward: 5.6391615
  joint_4:  # gear ratio 76.0364
    motor_inertia: 0.19079062612368
    viscous_friction: 0.41164522969715
    coulomb_forward: 0.85160768
    coulomb_backward: 1.28501516
  joint_5:  # gear ratio 71.923
    motor_inertia: 0.170706291657
    viscous_friction: 0.4272830209354
    coulomb_forward: 0.66600698
    coulomb_backward: 1.0428835
  joint_6:  # gear ratio 76.686
    motor_inertia: 0.194064505668
    viscous_friction: 0.2158232532732
    coulomb_forward: 0.30367656
    coulomb_backward: 0.805203
