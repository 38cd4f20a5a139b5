# The demo's cell: an IRB140 on a plinth, with a welding torch, in front of a pipe joint.
robot: irb140
mounting: {xyz: [0, 0, 0.2]}

tools:
  torch:
    tcp: {xyz: [0, 0, 0.2]}
    mass: 1.5
    centre: [0, 0, 0.06]
    shapes:
      - {cylinder: {radius: 0.025, length: 0.1}, xyz: [0, 0, 0.05]}
      - {cylinder: {radius: 0.009, length: 0.09}, xyz: [0, 0, 0.145]}

work_objects:
  pipe: {xyz: [0.55, 0.1, 0.33], rpy_deg: [0, 0, 20]}
