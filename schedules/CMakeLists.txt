# The passes that finish every kernel, ours or a user's.
tilewright_halide_layer(lowering
  SOURCES
    lowering/adapt_to_cuda.cpp lowering/adapt_to_opencl.cpp lowering/gather_windows.cpp lowering/index_form.cpp
    lowering/join_tuple_updates.cpp lowering/load_windows.cpp lowering/passes.cpp lowering/prefetch_rows.cpp
    lowering/privatize_counters.cpp lowering/promote_arithmetic.cpp lowering/row_rewrites.cpp
    lowering/separate_barriers.cpp lowering/sink_allocations.cpp lowering/skip_finished_trips.cpp
    lowering/specialize_threads.cpp lowering/split_margins.cpp lowering/split_pixels.cpp lowering/straight_line.cpp
    lowering/take_shortcuts.cpp lowering/transpose_tiles.cpp lowering/trim_rows.cpp lowering/use_dot_products.cpp
    lowering/vectorize_rows.cpp lowering/weigh_in_words.cpp lowering/widen_accesses.cpp
  USES tilewright_intrinsics)

tilewright_halide_layer(tiles SOURCES cpu_tiles.cpp footprint.cpp gpu_tiles.cpp tiles.cpp USES tilewright_lowering tilewright_algorithms)

tilewright_halide_layer(graph_schedule
  SOURCES
    graph_knobs.cpp graph_schedule.cpp histogram_schedule.cpp reduction_schedule.cpp resample.cpp table_schedule.cpp
  USES tilewright_tiles tilewright_algorithms tilewright_ir)
