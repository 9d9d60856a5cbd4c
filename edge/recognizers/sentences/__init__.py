"""Signs without pauses: a feature map, a recurrent network for boundaries, and lattice Viterbi over word HMMs."""
