// Passes that run at the end of Halide's lowering. None changes a result.
//
// Halide splits a loop at an image's edges by compiling the whole body several times, vectors included, and
// loads a GPU thread's bytes one at a time unless it can prove their alignment. These passes do both jobs
// from the plain scalar loops, which compiles faster and serves every size, stride and pointer.
#pragma once

#include <Halide.h>

#include "compiler/codegen/late_passes.h"

namespace tilewright::lowering {

// Adds the passes below that suit the target, in the order of the table in late_passes.cpp.
void add_passes(Halide::Pipeline &pipeline, const Halide::Target &target,
                const LatePassOptions &options = {});

// Applies those that scalar code needs to a statement that is not a pipeline's.
Halide::Internal::Stmt finish_scalar_code(const Halide::Internal::Stmt &statement,
                                          const Halide::Target &target);

// The name for a CPU loop that vectorize_rows turns into vectors of `lanes`, and for a short loop of constant
// extent inside it, such as the one over channels, that is then unrolled.
Halide::Var vector_loop(int lanes);
Halide::Var inner_loop(int index);
bool is_vector_loop(const Halide::Internal::For &loop);

// Names for loops of a GPU thread that Halide may cut short at the image's edge, and that specialize_threads
// unrolls to `extent`. One that only fills the thread's own array may then run past the edge.
std::string short_loop(int dimension, int extent);
std::string fill_loop(int dimension, int extent);
bool is_fill_loop(const Halide::Internal::For &loop);
// The name for a loop of a GPU thread that stays a loop, however few its trips.
constexpr const char *long_loop = "tw_long";

// The name for a loop over GPU blocks whose threads do nothing but add 1 to counters, atomically.
// `copies` is a power of two, or 0 to count in global memory.
std::string private_counters_loop(int bins, int copies);

// Runs before Halide's lowering, so that an update of a tuple reads all its elements before it stores any.
void join_tuple_updates(const Halide::Pipeline &pipeline);

// Gives each block of a private_counters_loop its own counters in shared memory, and adds them to the global
// ones at the end. rfactor can say the same, but it puts the barriers inside the guards of the image's edges,
// and has the host visit every block to size the shared memory. Where the counters don't fit, several blocks
// read the same values, and each counts those in its own range.
Halide::Internal::Stmt privatize_counters(const Halide::Internal::Stmt &statement);

// Makes a private_counters_loop add to the low word of a 64-bit counter.
Halide::Internal::Stmt narrow_counters(const Halide::Internal::Stmt &statement);

// Gives each loop of staggered trips a second form that does take them in turn, for when they are many.
Halide::Internal::Stmt stagger_loops(const Halide::Internal::Stmt &statement);

// Drops what was there only for bounds inference, and the staggers that remain. Restores what Halide's
// lowering loses of atomic additions and of outputs that are read.
Halide::Internal::Stmt prepare_statement(const Halide::Internal::Stmt &statement);

// Nests each loop_while loop in two more that test the same condition, so that few empty trips follow the
// exit.
Halide::Internal::Stmt skip_finished_trips(const Halide::Internal::Stmt &statement);

// Shortens a vector_loop that stores a read_within to the part that is read, and drops every read_within.
Halide::Internal::Stmt trim_rows(const Halide::Internal::Stmt &statement);

// While a resize filters one source row, fetches the next into the cache.
Halide::Internal::Stmt prefetch_rows(const Halide::Internal::Stmt &statement);

// Where the rows of a CPU's tile read down the columns of a buffer, gives them a transposed copy to read.
Halide::Internal::Stmt transpose_tiles(const Halide::Internal::Stmt &statement);

// Gives the parts of a vector_loop that lie in a border of unlimited radius a vector_loop of their
// own.
Halide::Internal::Stmt split_margins(const Halide::Internal::Stmt &statement);

// Splits each vector_loop in two: vectors where every border_index is the identity, and scalars at the edges.
Halide::Internal::Stmt vectorize_rows(const Halide::Internal::Stmt &statement);

// Turns a CPU's gathers of neighbouring elements into one short load for each lane.
Halide::Internal::Stmt gather_windows(const Halide::Internal::Stmt &statement);

// On x86, separates the three channels of a vector of bytes without shuffles across its 16-byte lanes.
Halide::Internal::Stmt split_pixels(const Halide::Internal::Stmt &statement);

// On x86, multiplies the bytes that gather_windows picks out of words without packing them first.
Halide::Internal::Stmt weigh_in_words(const Halide::Internal::Stmt &statement);

// Halide gathers a GPU thread's arrays at its start and frees each after its last use. This gives each the
// smallest scope that holds its uses, so that the code between two barriers stands alone. All stay unfreed,
// so that later passes may copy any part of a kernel, until free_allocations.
Halide::Internal::Stmt sink_allocations(const Halide::Internal::Stmt &statement);
Halide::Internal::Stmt free_allocations(const Halide::Internal::Stmt &statement);

// Halide leaves a barrier inside the test that its block has any work. This repeats such tests, and the lets
// about them, between the barriers instead: PoCL miscompiles a conditional barrier.
Halide::Internal::Stmt separate_barriers(const Halide::Internal::Stmt &statement);

// Unrolls a GPU thread's short loops. A thread that touches no edge, in buffers that are aligned, gets wide
// loads and stores and no guards; the others branch to general ones.
Halide::Internal::Stmt specialize_threads(const Halide::Internal::Stmt &statement);

// Unrolls a GPU thread's long loops of little work several times, so that their loads wait together.
Halide::Internal::Stmt overlap_loads(const Halide::Internal::Stmt &statement);

// Takes none of the shortcuts that are left.
Halide::Internal::Stmt drop_shortcuts(const Halide::Internal::Stmt &statement);

// In GPU kernels, multiplies in place of dividing: by an i32 that the host knows, by a power of two, and by a
// float of few digits where the dividend is a converted integer or a root.
Halide::Internal::Stmt avoid_divisions(const Halide::Internal::Stmt &statement, const Halide::Target &target);

// Writes out the operations that Halide's back ends get wrong for some values: large numbers, NaN, -0 and
// zero divisors.
Halide::Internal::Stmt spell_out_arithmetic(const Halide::Internal::Stmt &statement,
                                            const Halide::Target &target);

// Gives GPU kernels bf16 storage, and OpenCL kernels f16 storage without cl_khr_fp16.
Halide::Internal::Stmt hold_halves_as_bits(const Halide::Internal::Stmt &statement,
                                           const Halide::Target &target);

// Keeps IEEE rounding in CUDA kernels, where Halide 21 fuses multiplication and addition even under
// strict_float.
Halide::Internal::Stmt adapt_to_cuda(const Halide::Internal::Stmt &statement);

// Names the CUDA kernels that the runtime may start early (runtime/core/native_ptx.h). Their loads can then
// no longer be moved before stores, so these are the kernels that load first anyway.
Halide::Internal::Stmt mark_early_kernels(const Halide::Internal::Stmt &statement);

// Makes OpenCL kernels hold f64 values as their bits, and compute with them through functions that the
// runtime defines for each device (runtime/core/opencl_f64.c). Only transcendentals and vectors still need
// its doubles.
Halide::Internal::Stmt hold_doubles_as_bits(const Halide::Internal::Stmt &statement);

// Gives OpenCL kernels exact f64 constants, views that start anywhere, loops
// that PoCL leaves alone, and arithmetic that C defines for every value.
Halide::Internal::Stmt adapt_to_opencl(const Halide::Internal::Stmt &statement);

// On a GPU, the lesser or greater of each half of two u32s. Every half is below 0x7c00.
Halide::Expr extreme_halves(bool least, const Halide::Expr &a, const Halide::Expr &b);
constexpr const char *least_halves = "llvm.nvvm.mul24.ui", *greatest_halves = "llvm.nvvm.mul24.i";

// Finishes the text of a lowered module's kernels, with the functions below.
void finish_kernel_sources(const Halide::Module &module);
// Defines the functions of ours that OpenCL kernels call.
std::string with_opencl_prelude(const std::string &written);
// These write the instructions of extreme_halves and of read_ahead.
std::string with_extreme_halves(const std::string &ptx);
std::string with_reads_ahead(const std::string &ptx);
// Lets the kernels that overlap_loads has changed hold those loads in registers.
std::string with_registers_granted(const std::string &ptx);

// Replaces the intrinsics that are left by plain Halide.
Halide::Internal::Stmt expand_intrinsics(const Halide::Internal::Stmt &statement);

// In a GPU kernel, the low 32 bits of the address of a buffer's first element; under OpenCL, of its offset.
Halide::Expr device_address(const std::string &buffer);
// Defines each device_address on the host, before the kernel that uses it.
Halide::Internal::Stmt define_device_addresses(const Halide::Internal::Stmt &statement);

// The same kernel, with a name that starts with `tag`.
Halide::Internal::Stmt tagged_kernel(const std::string &tag, const Halide::Internal::Stmt &kernel);

// Applies `rewrite` to each GPU kernel: an outermost loop over blocks.
Halide::Internal::Stmt for_each_kernel(
    const Halide::Internal::Stmt &statement,
    const std::function<Halide::Internal::Stmt(const Halide::Internal::Stmt &)> &rewrite);

}  // namespace tilewright::lowering
