<?xml version="1.0"?>
<!--
  ABB IRB 140: 6 kg payload, 810 mm reach. Joint angles are the controller's.
  Lengths, ranges and speeds are published figures. Joint 5 has the narrower of two published ranges.
  ESTIMATES: masses (98 kg in all), inertias (uniform density) and efforts.
  The shapes enclose a public CAD model of the arm, without cables.
-->
<robot name="irb140">
  <material name="paint"><color rgba="1 0.43 0 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.0919 0 0.0656"/>
      <mass value="26.38"/>
      <inertia ixx="0.319" ixy="0" ixz="0.0267" iyy="0.501" iyz="0" izz="0.731"/>
    </inertial>
    <visual>
      <origin xyz="-0.069 0 0.025"/>
      <geometry><box size="0.491 0.405 0.053"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.206 0 0.101"/>
      <geometry><box size="0.216 0.315 0.105"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.019 0 0.088"/>
      <geometry><cylinder radius="0.178" length="0.079"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="-0.069 0 0.025"/>
      <geometry><box size="0.491 0.405 0.053"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.206 0 0.101"/>
      <geometry><box size="0.216 0.315 0.105"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.019 0 0.088"/>
      <geometry><cylinder radius="0.178" length="0.079"/></geometry>
    </collision>
  </link>

  <link name="link_1">
    <inertial>
      <origin xyz="0.0391 0.0501 0.2433"/>
      <mass value="34.63"/>
      <inertia ixx="0.614" ixy="-0.017" ixz="-0.0203" iyy="0.609" iyz="-0.0357" izz="0.578"/>
    </inertial>
    <visual>
      <origin xyz="0.079 0.135 0.28"/>
      <geometry><box size="0.23 0.141 0.347"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.021 0.021 0.179"/>
      <geometry><box size="0.342 0.309 0.184"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.1 0.112 0.357"/>
      <geometry><cylinder radius="0.059" length="0.177"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.063 -0.021 0.33" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.113" length="0.178"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0.079 0.135 0.28"/>
      <geometry><box size="0.23 0.141 0.347"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.021 0.021 0.179"/>
      <geometry><box size="0.342 0.309 0.184"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1 0.112 0.357"/>
      <geometry><cylinder radius="0.059" length="0.177"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.063 -0.021 0.33" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.113" length="0.178"/></geometry>
    </collision>
  </link>

  <link name="link_2">
    <inertial>
      <origin xyz="-0.007 -0.082 0.1845"/>
      <mass value="16.12"/>
      <inertia ixx="0.388" ixy="0.00249" ixz="-0.00259" iyy="0.329" iyz="0.0533" izz="0.132"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.12 0.379" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.088" length="0.113"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0 -0.147 -0.006" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.071" length="0.059"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.008 -0.118 0.18"/>
      <geometry><box size="0.185 0.118 0.362"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.016 0.019 0.147"/>
      <geometry><box size="0.124 0.161 0.126"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.003 0.068 0.011"/>
      <geometry><box size="0.135 0.064 0.151"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 -0.12 0.379" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.088" length="0.113"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.147 -0.006" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.071" length="0.059"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.008 -0.118 0.18"/>
      <geometry><box size="0.185 0.118 0.362"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.016 0.019 0.147"/>
      <geometry><box size="0.124 0.161 0.126"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.003 0.068 0.011"/>
      <geometry><box size="0.135 0.064 0.151"/></geometry>
    </collision>
  </link>

  <link name="link_3">
    <inertial>
      <origin xyz="0.0217 0.0009 -0.0032"/>
      <mass value="16.75"/>
      <inertia ixx="0.0912" ixy="0.000349" ixz="0.000697" iyy="0.23" iyz="-3.59e-06" izz="0.216"/>
    </inertial>
    <visual>
      <origin xyz="-0.002 0.001 -0.003"/>
      <geometry><box size="0.297 0.171 0.203"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.192 0 -0.005" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.069" length="0.096"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="-0.002 0.001 -0.003"/>
      <geometry><box size="0.297 0.171 0.203"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.192 0 -0.005" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.069" length="0.096"/></geometry>
    </collision>
  </link>

  <link name="link_4">
    <inertial>
      <origin xyz="0.328 0.0034 0"/>
      <mass value="3.76"/>
      <inertia ixx="0.00959" ixy="-7.05e-05" ixz="0" iyy="0.0161" iyz="0" izz="0.0181"/>
    </inertial>
    <visual>
      <origin xyz="0.299 0.003 0"/>
      <geometry><box size="0.164 0.137 0.115"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.381 0.004 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.058" length="0.134"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0.299 0.003 0"/>
      <geometry><box size="0.164 0.137 0.115"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.381 0.004 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.058" length="0.134"/></geometry>
    </collision>
  </link>

  <link name="link_5">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.31"/>
      <inertia ixx="0.000189" ixy="0" ixz="0" iyy="0.000314" iyz="0" izz="0.000189"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.035"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.045" length="0.035"/></geometry>
    </collision>
  </link>

  <link name="link_6">
    <inertial>
      <origin xyz="-0.021 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="1.96e-05" ixy="0" ixz="0" iyy="1.86e-05" iyz="0" izz="1.86e-05"/>
    </inertial>
    <visual>
      <origin xyz="-0.021 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.028" length="0.046"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="-0.021 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.028" length="0.046"/></geometry>
    </collision>
  </link>

  <joint name="joint_1" type="revolute">
    <parent link="base_link"/>
    <child link="link_1"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -180 to 180 degrees -->
    <limit lower="-3.141592653589793" upper="3.141592653589793" velocity="3.490658503988659" effort="300"/>
  </joint>

  <joint name="joint_2" type="revolute">
    <parent link="link_1"/>
    <child link="link_2"/>
    <origin xyz="0.07 0 0.352" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <!-- -90 to 110 degrees -->
    <limit lower="-1.5707963267948966" upper="1.9198621771937625" velocity="3.490658503988659" effort="400"/>
  </joint>

  <joint name="joint_3" type="revolute">
    <parent link="link_2"/>
    <child link="link_3"/>
    <origin xyz="0 0 0.36" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <!-- -230 to 50 degrees -->
    <limit lower="-4.014257279586958" upper="0.8726646259971648" velocity="4.537856055185257" effort="150"/>
  </joint>

  <joint name="joint_4" type="revolute">
    <parent link="link_3"/>
    <child link="link_4"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <!-- -200 to 200 degrees -->
    <limit lower="-3.490658503988659" upper="3.490658503988659" velocity="6.283185307179586" effort="25"/>
  </joint>

  <joint name="joint_5" type="revolute">
    <parent link="link_4"/>
    <child link="link_5"/>
    <origin xyz="0.38 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <!-- -115 to 115 degrees -->
    <limit lower="-2.007128639793479" upper="2.007128639793479" velocity="6.283185307179586" effort="25"/>
  </joint>

  <joint name="joint_6" type="revolute">
    <parent link="link_5"/>
    <child link="link_6"/>
    <origin xyz="0.065 0 0" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
    <!-- -400 to 400 degrees -->
    <limit lower="-6.981317007977318" upper="6.981317007977318" velocity="7.853981633974483" effort="12"/>
  </joint>

  <link name="flange"/>
  <joint name="link_6-flange" type="fixed">
    <parent link="link_6"/>
    <child link="flange"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>

  <link name="tool0"/>
  <joint name="flange-tool0" type="fixed">
    <parent link="flange"/>
    <child link="tool0"/>
    <origin xyz="0 0 0" rpy="0 1.5707963267948966 0"/>
  </joint>
</robot>
