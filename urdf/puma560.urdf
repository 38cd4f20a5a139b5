<?xml version="1.0"?>
<!--
  Unimation PUMA 560 on its pedestal, in standard Denavit-Hartenberg angles.
  tool0 is the wrist centre; the flange is 56 mm along its z.
  Link masses and inertias are those of Corke and Armstrong-Helouvry (1994). As published, link 1
  has inertia and no mass, and links 1 and 3 break the triangle inequality.
  Motor inertia and friction are in config/puma560/joint_limits.yaml.
  ESTIMATES: the base's mass, and speeds, which are those at which the motors saturate.
  The shapes enclose a public CAD model of the arm, without cables.
-->
<robot name="puma560">
  <material name="paint"><color rgba="0.8 0.78 0.7 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.0166 0.0002 0.1731"/>
      <mass value="31.05"/>
      <inertia ixx="1.13" ixy="0.000926" ixz="-0.00624" iyy="1.21" iyz="7.7e-05" izz="0.553"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.035"/>
      <geometry><cylinder radius="0.244" length="0.072"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.162 0.002 0.161"/>
      <geometry><box size="0.136 0.13 0.184"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.1"/>
      <geometry><cylinder radius="0.136" length="0.062"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.363"/>
      <geometry><cylinder radius="0.088" length="0.468"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.035"/>
      <geometry><cylinder radius="0.244" length="0.072"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.162 0.002 0.161"/>
      <geometry><box size="0.136 0.13 0.184"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.1"/>
      <geometry><cylinder radius="0.136" length="0.062"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.363"/>
      <geometry><cylinder radius="0.088" length="0.468"/></geometry>
    </collision>
  </link>

  <link name="link_1">
    <inertial>
      <origin xyz="0 0 0.67183"/>
      <mass value="0"/>
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0.35"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.13 0.671" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.111"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0 0.009 0.672"/>
      <geometry><cylinder radius="0.117" length="0.155"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 -0.13 0.671" rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.111"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.009 0.672"/>
      <geometry><cylinder radius="0.117" length="0.155"/></geometry>
    </collision>
  </link>

  <link name="link_2">
    <inertial>
      <origin xyz="0.068 0.006 0.2275"/>
      <mass value="17.4"/>
      <inertia ixx="0.13" ixy="0" ixz="0" iyy="0.524" iyz="0" izz="0.539"/>
    </inertial>
    <visual>
      <origin xyz="0.013 -0.014 0.167"/>
      <geometry><cylinder radius="0.149" length="0.035"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="-0.039 0 0.235"/>
      <geometry><box size="0.38 0.307 0.106"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.235 0 0.235"/>
      <geometry><box size="0.172 0.269 0.105"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.408 -0.001 0.235"/>
      <geometry><box size="0.178 0.202 0.105"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0.013 -0.014 0.167"/>
      <geometry><cylinder radius="0.149" length="0.035"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.039 0 0.235"/>
      <geometry><box size="0.38 0.307 0.106"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.235 0 0.235"/>
      <geometry><box size="0.172 0.269 0.105"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.408 -0.001 0.235"/>
      <geometry><box size="0.178 0.202 0.105"/></geometry>
    </collision>
  </link>

  <link name="link_3">
    <inertial>
      <origin xyz="0 0.07 0.16415"/>
      <mass value="4.8"/>
      <inertia ixx="0.066" ixy="0" ixz="0" iyy="0.0125" iyz="0" izz="0.086"/>
    </inertial>
    <visual>
      <origin xyz="0.02 -0.014 0.15"/>
      <geometry><box size="0.154 0.272 0.094"/></geometry>
      <material name="paint"/>
    </visual>
    <visual>
      <origin xyz="0.02 0.241 0.15"/>
      <geometry><box size="0.124 0.244 0.094"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0.02 -0.014 0.15"/>
      <geometry><box size="0.154 0.272 0.094"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.02 0.241 0.15"/>
      <geometry><box size="0.124 0.244 0.094"/></geometry>
    </collision>
  </link>

  <link name="link_4">
    <inertial>
      <origin xyz="0 0 0.4508"/>
      <mass value="0.82"/>
      <inertia ixx="0.0018" ixy="0" ixz="0" iyy="0.0018" iyz="0" izz="0.0013"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.416"/>
      <geometry><cylinder radius="0.065" length="0.115"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.416"/>
      <geometry><cylinder radius="0.065" length="0.115"/></geometry>
    </collision>
  </link>

  <link name="link_5">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.34"/>
      <inertia ixx="0.0003" ixy="0" ixz="0" iyy="0.0003" iyz="0" izz="0.0004"/>
    </inertial>
    <visual>
      <origin xyz="0 0.004 0"/>
      <geometry><cylinder radius="0.047" length="0.032"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0.004 0"/>
      <geometry><cylinder radius="0.047" length="0.032"/></geometry>
    </collision>
  </link>

  <link name="link_6">
    <inertial>
      <origin xyz="0 0 0.032"/>
      <mass value="0.09"/>
      <inertia ixx="0.00015" ixy="0" ixz="0" iyy="0.00015" iyz="0" izz="4e-05"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.048"/>
      <geometry><cylinder radius="0.03" length="0.018"/></geometry>
      <material name="paint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.048"/>
      <geometry><cylinder radius="0.03" length="0.018"/></geometry>
    </collision>
  </link>

  <joint name="joint_1" type="revolute">
    <parent link="base_link"/>
    <child link="link_1"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -160 to 160 degrees -->
    <limit lower="-2.792526803190927" upper="2.792526803190927" velocity="1.92" effort="97.6"/>
  </joint>

  <joint name="joint_2" type="revolute">
    <parent link="link_1"/>
    <child link="link_2"/>
    <origin xyz="0 0 0.67183" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -45 to 225 degrees -->
    <limit lower="-0.7853981633974483" upper="3.9269908169872414" velocity="1.51" effort="186.4"/>
  </joint>

  <joint name="joint_3" type="revolute">
    <parent link="link_2"/>
    <child link="link_3"/>
    <origin xyz="0.4318 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -225 to 45 degrees -->
    <limit lower="-3.9269908169872414" upper="0.7853981633974483" velocity="2.4" effort="89.4"/>
  </joint>

  <joint name="joint_4" type="revolute">
    <parent link="link_3"/>
    <child link="link_4"/>
    <origin xyz="0.0203 0 0.15005" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -110 to 170 degrees -->
    <limit lower="-1.9198621771937625" upper="2.9670597283903604" velocity="5.34" effort="24.2"/>
  </joint>

  <joint name="joint_5" type="revolute">
    <parent link="link_4"/>
    <child link="link_5"/>
    <origin xyz="0 0 0.4318" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -100 to 100 degrees -->
    <limit lower="-1.7453292519943295" upper="1.7453292519943295" velocity="5.09" effort="20.1"/>
  </joint>

  <joint name="joint_6" type="revolute">
    <parent link="link_5"/>
    <child link="link_6"/>
    <origin xyz="0 0 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <!-- -266 to 266 degrees -->
    <limit lower="-4.642575810304916" upper="4.642575810304916" velocity="5.74" effort="21.3"/>
  </joint>

  <link name="tool0"/>
  <joint name="link_6-tool0" type="fixed">
    <parent link="link_6"/>
    <child link="tool0"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>
</robot>
