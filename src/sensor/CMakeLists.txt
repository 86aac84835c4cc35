# The Intake, which turns raw frames into clean depth maps by means of the three parts that it uses.
vrecon_part(
  HEADERS sensor/intake.hpp
  USES calibration depth segmentation)
