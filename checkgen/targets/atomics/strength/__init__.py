"""Whether a GPU's code gives the ordering and scope that the IR asked for."""
