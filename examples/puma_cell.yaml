# A PUMA560 among obstacles, in metres. The shipped fuzzy controllers were tuned here.
robot: puma560
margin: 0.01

scene:
  floor: {box: {size: [3, 3, 0.1]}, xyz: [0, 0, -0.05]}
  table: {box: {size: [0.5, 0.9, 0.4]}, xyz: [0.7, 0, 0.2]}
  divider: {box: {size: [0.4, 0.04, 0.45]}, xyz: [0.72, 0, 0.625]}
  pillar: {cylinder: {radius: 0.08, length: 1.6}, xyz: [-0.25, 0.65, 0.8]}
  drum: {cylinder: {radius: 0.2, length: 0.7}, xyz: [-0.35, -0.65, 0.35]}
  lamp: {sphere: {radius: 0.12}, xyz: [0.3, -0.4, 1.35]}
