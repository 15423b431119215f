"""Line up the checks of one FileCheck run with its input."""
