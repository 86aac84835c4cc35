// Instantiates a CUDA launch of every functor, so that code which a GPU could not run fails to compile.
#include <vrecon/core/parallel.cuh>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/implicit/carving.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/layers.hpp>
#include <vrecon/specular/likelihood.hpp>
#include <vrecon/surface/cleanup.hpp>

namespace vrecon::cuda {

template void parallel_for(std::int64_t, const BinDepth&);
template void parallel_for(std::int64_t, const Erode&);
template void parallel_for(std::int64_t, const FitPlanes&);

template void parallel_for(std::int64_t, const IntegrateViews&);
template void parallel_for(std::int64_t, const RenderFusedDepth&);

template void parallel_for(std::int64_t, const GatherPsdfPixel&);
template void parallel_for(std::int64_t, const EncodePoints&);
template void parallel_for(std::int64_t, const CarveCells&);
template void parallel_for(std::int64_t, const FindNeighbours&);
template void parallel_for(std::int64_t, const Linear&);
template void parallel_for(std::int64_t, const PoolViews&);
template void parallel_for(std::int64_t, const PoolViewsGradient&);
template void parallel_for(std::int64_t, const Interpolate&);
template void parallel_for(std::int64_t, const EncodeGlimpses&);

template void parallel_for(std::int64_t, const RateVertices&);
template void parallel_for(std::int64_t, const RelaxVertices&);
template void parallel_for(std::int64_t, const LookUpDepth&);
template void parallel_for(std::int64_t, const LookUpColors&);

template void parallel_for(std::int64_t, const specular::ScoreNormals&);

}  // namespace vrecon::cuda
