<?xml version="1.0"?>
<!--
  NACHI MZ04: 4 kg payload, 541 mm reach. Joint angles and tool0 are the teach pendant's.
  At zero the upper arm is level and the forearm points down; (0, 90, 0, 0, 0, 0) degrees is upright.
  Lengths, ranges and speeds are published figures. Joint 2 has the narrower of two published ranges.
  ESTIMATES: masses (from CAD), inertias (uniform density) and efforts.
  The shapes enclose a public CAD model of the arm, without cables.
-->
<robot name="mz04">
  <material name="paint"><color rgba="0.92 0.92 0.9 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.053 0 0.089"/>
      <mass value="3.5"/>
      <inertia ixx="0.0169" ixy="0" ixz="0" iyy="0.0223" iyz="0" izz="0.0201"/>
    </inertial>
    <visual>
      <origin xyz="-0.053 0 0.089"/>
      <geometry><box size="0.209 0.159 0.181"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="-0.053 0 0.089"/>
      <geometry><box size="0.209 0.159 0.181"/></geometry>
    </collision>
  </link>

  <link name="link_1">
    <inertial>
      <origin xyz="-0.0175 0 0.2776"/>
      <mass value="3.3"/>
      <inertia ixx="0.0245" ixy="0" ixz="-0.00182" iyy="0.0208" iyz="0" izz="0.0168"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.351" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.062" length="0.193"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.025 0 0.246"/>
      <geometry><box size="0.164 0.193 0.171"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.351" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.062" length="0.193"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.025 0 0.246"/>
      <geometry><box size="0.164 0.193 0.171"/></geometry>
    </collision>
  </link>

  <link name="link_2">
    <inertial>
      <origin xyz="0.1547 0.015 0.0008"/>
      <mass value="3.4"/>
      <inertia ixx="0.0141" ixy="0.000268" ixz="0.000443" iyy="0.0402" iyz="4.01e-05" izz="0.035"/>
    </inertial>
    <visual>
      <origin xyz="0 0.001 0.009"/>
      <geometry><cylinder radius="0.052" length="0.101"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.261 0.003 0"/>
      <geometry><cylinder radius="0.06" length="0.191"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.05 0.012 0"/>
      <geometry><box size="0.082 0.122 0.19"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.145 0.032 0"/>
      <geometry><box size="0.112 0.12 0.191"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.23 0.015 0"/>
      <geometry><box size="0.062 0.142 0.191"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0.001 0.009"/>
      <geometry><cylinder radius="0.052" length="0.101"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.261 0.003 0"/>
      <geometry><cylinder radius="0.06" length="0.191"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.05 0.012 0"/>
      <geometry><box size="0.082 0.122 0.19"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.145 0.032 0"/>
      <geometry><box size="0.112 0.12 0.191"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.23 0.015 0"/>
      <geometry><box size="0.062 0.142 0.191"/></geometry>
    </collision>
  </link>

  <link name="link_3">
    <inertial>
      <origin xyz="0.005 0.001 0.006"/>
      <mass value="1.76"/>
      <inertia ixx="0.00699" ixy="0" ixz="0" iyy="0.00506" iyz="0" izz="0.00768"/>
    </inertial>
    <visual>
      <origin xyz="0.005 0.001 0.006"/>
      <geometry><box size="0.14 0.181 0.122"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0.005 0.001 0.006"/>
      <geometry><box size="0.14 0.181 0.122"/></geometry>
    </collision>
  </link>

  <link name="link_4">
    <inertial>
      <origin xyz="0.0038 0 0.2077"/>
      <mass value="1.7"/>
      <inertia ixx="0.0114" ixy="0" ixz="0.000179" iyy="0.0103" iyz="0" izz="0.00411"/>
    </inertial>
    <visual>
      <origin xyz="0.005 0 0.18"/>
      <geometry><box size="0.108 0.14 0.202"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.296" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.051" length="0.117"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0.005 0 0.18"/>
      <geometry><box size="0.108 0.14 0.202"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.296" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.051" length="0.117"/></geometry>
    </collision>
  </link>

  <link name="link_5">
    <inertial>
      <origin xyz="-0.0021 -0.0191 -0.0017"/>
      <mass value="0.34"/>
      <inertia ixx="0.000454" ixy="-9.99e-06" ixz="-4.65e-07" iyy="0.000371" iyz="-6.66e-06" izz="0.000452"/>
    </inertial>
    <visual>
      <origin xyz="-0.001 -0.004 -0.001"/>
      <geometry><cylinder radius="0.045" length="0.079"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.004 -0.047 -0.003" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.049" length="0.036"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="-0.001 -0.004 -0.001"/>
      <geometry><cylinder radius="0.045" length="0.079"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.004 -0.047 -0.003" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.049" length="0.036"/></geometry>
    </collision>
  </link>

  <link name="link_6">
    <inertial>
      <origin xyz="0 0 0.062"/>
      <mass value="0.03"/>
      <inertia ixx="9.99e-06" ixy="0" ixz="0" iyy="9.99e-06" iyz="0" izz="1.73e-05"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.062"/>
      <geometry><cylinder radius="0.034" length="0.023"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.062"/>
      <geometry><cylinder radius="0.034" length="0.023"/></geometry>
    </collision>
  </link>

  <joint name="joint_1" type="revolute">
    <parent link="base_link"/>
    <child link="link_1"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -170 to 170 degrees -->
    <limit lower="-2.9670597283903604" upper="2.9670597283903604" velocity="8.377580409572781" effort="90"/>
  </joint>

  <joint name="joint_2" type="revolute">
    <parent link="link_1"/>
    <child link="link_2"/>
    <origin xyz="0 0 0.34" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -55 to 170 degrees -->
    <limit lower="-0.9599310885968813" upper="2.9670597283903604" velocity="8.028514559173916" effort="110"/>
  </joint>

  <joint name="joint_3" type="revolute">
    <parent link="link_2"/>
    <child link="link_3"/>
    <origin xyz="0.26 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -125 to 280 degrees -->
    <limit lower="-2.181661564992912" upper="4.886921905584122" velocity="9.075712110370514" effort="55"/>
  </joint>

  <joint name="joint_4" type="revolute">
    <parent link="link_3"/>
    <child link="link_4"/>
    <origin xyz="0.025 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -190 to 190 degrees -->
    <limit lower="-3.3161255787892263" upper="3.3161255787892263" velocity="9.773843811168245" effort="12"/>
  </joint>

  <joint name="joint_5" type="revolute">
    <parent link="link_4"/>
    <child link="link_5"/>
    <origin xyz="0 0 0.28" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -120 to 120 degrees -->
    <limit lower="-2.0943951023931953" upper="2.0943951023931953" velocity="9.773843811168245" effort="12"/>
  </joint>

  <joint name="joint_6" type="revolute">
    <parent link="link_5"/>
    <child link="link_6"/>
    <origin xyz="0 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -360 to 360 degrees -->
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="15.707963267948966" effort="6"/>
  </joint>

  <link name="tool0"/>
  <joint name="link_6-tool0" type="fixed">
    <parent link="link_6"/>
    <child link="tool0"/>
    <origin xyz="0 0 0.072" rpy="0 0 0"/>
  </joint>
</robot>
