"""Small programs that RUN lines call, each started with `python -m`."""
