#include "Foreign/Compilers.h"

using enum cg::analysis::OpRole;

static constexpr cg::analysis::OpFacts rocmlirOps[] = {
    {"rock", Matrix, "blockwise_gemm_accel threadwise_*accel* accel_gemm"},
    {"rock", Barrier, "lds_barrier workgroup_barrier"},
    {"rock", Loop, "transforming_for"},
    {"rock", Load,
     "global_load buffer_load in_bounds_load threadwise_read_into"},
    {"rock", Store,
     "global_store buffer_store in_bounds_store threadwise_write_all"},
    {"rock", Allocates, "alloc"},
    {"rock", Terminator, "yield"},
    {"rock", Plain,
     "gemm conv* attention reduce gridwise_* transform dealloc fill stage *_id "
     "extract_* insert_slice"},
    {"migraphx", Plain, "*"}};

constinit const cg::analysis::CompilerFacts cg::rocmlirFacts = {rocmlirOps};
