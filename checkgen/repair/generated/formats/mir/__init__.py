"""Machine IR: finding its functions and turning them into checks."""
