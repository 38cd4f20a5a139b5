# How a request ended.

uint8 UNSET=0
uint8 OK=1
# The request is malformed, or asks for more than the arm's limits allow.
uint8 BAD_INPUT=2
uint8 OUT_OF_REACH=3
# The pose is reachable, but only outside the joint limits.
uint8 OUTSIDE_LIMITS=4
# A numerical search spent its budget, or a path cannot be followed without a jump.
uint8 NOT_FOUND=5
# The node has no robot, or the arm is in no state to start. Nothing was sent.
uint8 NOT_READY=6
# A motion was sent, and the arm was not measured to arrive.
uint8 EXECUTION_FAILED=7
uint8 CANCELED=8
# A fault in the node itself. Its log has the details.
uint8 INTERNAL_ERROR=9
# The start, the goal or the path collides. The message says with what.
uint8 COLLISION=10

uint8 code
# The cause, and how to recover. Empty when the code is OK.
string message
