<?xml version="1.0"?>
<package format="3">
  <name>ik_nn_plugin</name>
  <version>0.2.0</version>
  <description>Exact inverse kinematics and time-optimal trajectories for industrial arms.</description>
  <maintainer email="maintainers@users.noreply.iknnplugin.example">ik_nn_plugin maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>controller_manager</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>gz_ros2_control</exec_depend>
  <exec_depend>ik_nn_interfaces</exec_depend>
  <exec_depend>joint_state_broadcaster</exec_depend>
  <exec_depend>joint_trajectory_controller</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>moveit_msgs</exec_depend>
  <exec_depend>python3-collada</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>ros_gz_bridge</exec_depend>
  <exec_depend>ros_gz_sim</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>shape_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>xacro</exec_depend>
  <!-- numba, plotly, safetensors, trimesh, typer and mujoco come from pip, into a venv: they have
       no rosdep key for apt, or setup.py needs a newer version. See docs/cell.md. -->
  <test_depend>controller_manager_msgs</test_depend>
  <test_depend>gripper_controllers</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>ros2run</test_depend>
  <test_depend>tf2_msgs</test_depend>
  <test_depend>ur_description</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
