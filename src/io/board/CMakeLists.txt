# Drawing the calibration board, and finding it in a frame.
vrecon_part(
  USES depth
  LINKS opencv_core opencv_imgproc opencv_objdetect)
