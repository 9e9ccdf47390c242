"""Works out a patch that cures faults in the user's own gem5 tree."""
