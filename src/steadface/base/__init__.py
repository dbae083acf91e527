"""What every layer needs: errors, threads, progress, files and devices."""
