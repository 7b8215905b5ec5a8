#include "tools/halide_run/batch_runner.h"

#include <algorithm>
#include <iostream>

namespace tilewright {
namespace {

size_t byte_count(const Array &array) {
  return array.element_count() * element_size(array.type());
}

// An array with the type, shape and axis order of `like`, in `pinned`, which grows to hold it.
Array place_in_pinned(const Device &device, Array &pinned, const tw_array &like) {
  // Its pages are never touched, so this costs nothing but tells the strides.
  const Array layout = host_array_like(like);
  const auto bytes = static_cast<int64_t>(byte_count(layout));
  if (pinned.rank() == 0 || pinned.size(0) < bytes)
    pinned = device.allocate_pinned(TW_U8, {bytes + bytes / 4 + 1});
  tw_array view = layout.view();
  view.data = pinned.data<uint8_t>();
  return {view, nullptr};
}

}  // namespace

BatchRunner::BatchRunner(const PipelineSource &source, const CommandLine &line, int threads_per_call)
    : source_(source),
      line_(line),
      threads_per_call_(threads_per_call),
      device_(open_device(line.targets.front(), threads_per_call)) {}

void BatchRunner::run(const std::vector<Array> &inputs,
                      const std::function<void(const std::vector<Array> &)> &use) {
  const Call &call = call_for(inputs);
  const std::shared_ptr<Lane> lane = borrow_lane();
  CallTimes times;
  use(lane->cpu ? call.run(*lane->cpu, inputs, times) : run_on_gpu(call, *lane, inputs));
}

const Call &BatchRunner::call_for(const std::vector<Array> &inputs) {
  const std::lock_guard lock(device_mutex_);
  const auto [entry, is_new] = calls_.try_emplace(input_types_of(inputs), source_, line_, device_, inputs);
  if (is_new && line_.verbose) std::cerr << entry->second.describe(device_);
  return entry->second;
}

std::shared_ptr<BatchRunner::Lane> BatchRunner::borrow_lane() {
  const std::lock_guard lock(lanes_mutex_);
  if (idle_lanes_.empty()) {
    Lane &lane = lanes_.emplace_back();
    lane.pinned.resize(source_.inputs().size() + source_.outputs().size());
    if (device_.info().kind == TW_CPU) lane.cpu.emplace("cpu", threads_per_call_);
    idle_lanes_.push_back(&lane);
  }
  Lane *lane = idle_lanes_.back();
  idle_lanes_.pop_back();
  return {lane, [this](Lane *returned) {
            const std::lock_guard returning(lanes_mutex_);
            idle_lanes_.push_back(returned);
          }};
}

std::vector<Array> BatchRunner::run_on_gpu(const Call &call, Lane &lane, const std::vector<Array> &inputs) {
  std::unique_lock lock(device_mutex_);
  std::vector<Array> staged(inputs.size());
  for (size_t port = 0; port < inputs.size(); ++port)
    staged[port] = place_in_pinned(device_, lane.pinned[port], inputs[port].view());
  lock.unlock();
  for (size_t port = 0; port < inputs.size(); ++port) staged[port].copy_from(inputs[port]);
  lock.lock();
  CallTimes times;
  return call.run(device_, staged, times, [&](size_t port, const tw_array &like) {
    return place_in_pinned(device_, lane.pinned[inputs.size() + port], like);
  });
}

}  // namespace tilewright
