# The loop that reads a source, makes its meshes and feeds sinks.
vrecon_part(
  HEADERS mesh_sink.hpp mesh_stream.hpp
  USES io/recordings pipeline/reconstructor)
