"""What every layer needs: the version, errors, extras, hardware, and the platforms' folders."""
