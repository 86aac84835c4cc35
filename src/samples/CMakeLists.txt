# The files of training samples, which synth/ writes and train/ reads.
vrecon_part(
  USES nn segmentation)
